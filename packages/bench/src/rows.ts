import type { Verdict } from '@deixis/kernels/testing';
import { type Counts, countCalls } from './counts.js';
import { LONG_RUN_MS, type Runner, summarize, type Timing, timeInterleaved, wallTime } from './timing.js';

export interface Entry extends Verdict {
  name: string;
  /** What Deixis runs by default, which the others are compared with. */
  ours: boolean;
  /** Left out after a fault: a wrong result is never timed. */
  ms?: Timing;
  /** For one warm run, on a `call` row. */
  counts?: Counts;
  /** Why it was not run. It then has neither `ms` nor `fault`. */
  skipped?: string;
}

export interface Row {
  name: string;
  /** A `kernel` row times variants alone; a `call` row times library calls, with the readback, beside the peers. */
  kind: 'kernel' | 'call';
  flops?: number;
  bytes?: number;
  entries: Entry[];
}

export interface Contender {
  name: string;
  ours: boolean;
  /** Leaves it out, for this reason. */
  skipped?: string;
  /** A checked first run that takes longer than this is the only sample. */
  onceAboveMs?: number;
  prepare(): Promise<{ check(): Promise<Verdict>; run: Runner; dispose(): unknown }>;
}

/** Counts a warm run's calls. Returns its time if it was long, when counting is a negligible part of it. */
async function countWarmRun(entry: Entry, run: Runner, device: GPUDevice): Promise<number | undefined> {
  const count = (): Promise<number> =>
    wallTime(async () => {
      entry.counts = await countCalls(device, () => run(1));
    });
  let ms = await count();
  // Pools and caches may still have been filling. Our own first replay always makes its bind groups.
  if (ms <= LONG_RUN_MS || (entry.ours && entry.counts?.bindGroups)) ms = await count();
  return ms > LONG_RUN_MS ? ms : undefined;
}

export interface RaceOptions {
  /** Any device. With one, each contender's calls to WebGPU are counted. */
  countOn?: GPUDevice;
  /** How long to go on sampling, once there are enough samples. */
  budgetMs?: number;
}

/** Checks each contender, then times those that are right. */
export async function race(contenders: Contender[], { countOn, budgetMs }: RaceOptions = {}): Promise<Entry[]> {
  const entries: Entry[] = [];
  const timed: { entry: Entry; run: Runner; longRun?: number }[] = [];
  const prepared = [];
  try {
    for (const { name, ours, skipped, onceAboveMs = Number.POSITIVE_INFINITY, prepare } of contenders) {
      const entry: Entry = { name, ours, error: 0, ...(skipped && { skipped }) };
      entries.push(entry);
      if (skipped) continue;
      try {
        const contender = await prepare();
        prepared.push(contender);
        const first = await wallTime(async () => Object.assign(entry, await contender.check()));
        const { run } = contender;
        if (!entry.fault && first > onceAboveMs) entry.ms = { ...summarize([first]), cold: true };
        if (entry.fault || entry.ms) await prepared.pop()?.dispose();
        else timed.push({ entry, run, longRun: countOn && (await countWarmRun(entry, run, countOn)) });
      } catch (error) {
        entry.fault = error instanceof Error ? error.message : String(error);
      }
    }
    const timings = await timeInterleaved(
      timed.map(({ run }) => run),
      { longRuns: timed.map(({ longRun }) => longRun), budgetMs },
    );
    for (const [i, { entry }] of timed.entries()) entry.ms = timings[i];
    return entries;
  } finally {
    for (const { dispose } of prepared) await dispose();
  }
}
