import { arithmeticProbes, bandwidthProbes, type Probe, prepareTrial, type Trial } from '@deixis/kernels/testing';
import type { Runtime } from '@deixis/runtime';
import { raceTrials } from './kernel-rows.js';
import type { Row } from './rows.js';

/** The best rates that this adapter reached on f32 multiply-adds alone, and on memory traffic alone. */
export interface Ceilings {
  gflops: number;
  gbps: number;
}

export interface Rates {
  gflops?: number;
  gbps?: number;
  /** The ceiling that this row's work comes closer to, and how close: the share of the roofline. */
  bound: 'arithmetic' | 'bandwidth';
  share: number;
}

const PROBE_BUDGET_MS = 1000;

/** Other programs share a software adapter's cores, so its probes are timed one run at a time, and the best counts. */
function bestSingleRun(trial: Trial): Trial {
  async function time(times: number): Promise<number | undefined> {
    const runs: number[] = [];
    for (let i = 0; i < times; i++) runs.push((await trial.time(1)) ?? Number.POSITIVE_INFINITY);
    return runs.some(Number.isFinite) ? Math.min(...runs) : undefined;
  }
  return { ...trial, time };
}

async function bestRate({ device, adapter }: Runtime, probes: Probe[]): Promise<number> {
  const entries = await raceTrials(
    probes.map(({ plan, inputs, expected }) => ({
      name: plan.launches[0].shader.name,
      ours: true,
      prepare: () =>
        prepareTrial(device, plan, inputs, expected).then((trial) => (adapter.software ? bestSingleRun(trial) : trial)),
    })),
    PROBE_BUDGET_MS,
  );
  const rates = entries.map(({ name, ms, fault }, i) => {
    if (!ms) throw new Error(`The probe ${name} failed on this adapter: ${fault}`);
    return probes[i].work / ms.min / 1e6;
  });
  return Math.max(...rates);
}

export async function measureCeilings(rt: Runtime): Promise<Ceilings> {
  // On hardware: a million threads, and 128 MiB, which is more than most GPUs' caches hold.
  const [workgroups, words] = rt.adapter.software ? [64, 2 ** 22] : [8192, 2 ** 25];
  return { gflops: await bestRate(rt, arithmeticProbes(workgroups)), gbps: await bestRate(rt, bandwidthProbes(words)) };
}

export function ratesOf({ flops, bytes }: Row, ms: number, ceilings: Ceilings): Rates | undefined {
  if (!flops && !bytes) return undefined;
  const [gflops, gbps] = [flops, bytes].map((work = 0) => work / ms / 1e6);
  const [arithmetic, bandwidth] = [gflops / ceilings.gflops, gbps / ceilings.gbps];
  return {
    ...(gflops > 0 && { gflops }),
    ...(gbps > 0 && { gbps }),
    bound: arithmetic >= bandwidth ? 'arithmetic' : 'bandwidth',
    share: Math.max(arithmetic, bandwidth),
  };
}
