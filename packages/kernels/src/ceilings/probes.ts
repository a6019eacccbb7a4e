import { launch, type Plan } from '../core/plan.js';
import * as shaders from '../generated/ceilings.js';
import { Random } from '../testing/random.js';
import { type Inputs, type Outputs, sumOver, tabulate } from '../testing/suite.js';

/** A kernel that does a known amount of one kind of work. Its result proves that the work was done. */
export interface Probe {
  plan: Plan;
  inputs: Inputs;
  expected: Outputs;
  /** Floating-point operations, or bytes. */
  work: number;
}

const [THREADS, UNROLL, STEPS] = [128, 16, 1024];

/** A GPU needs enough chains to hide its latency, and a CPU few enough to stay in registers. */
export function arithmeticProbes(workgroups: number): Probe[] {
  return [2, 4, 8].map((chains) => {
    const lanes = 4 * chains;
    const seeds = new Random(1).floats(THREADS * lanes, 0.002, -0.003);
    const ends = Float64Array.from(seeds, (seed) => {
      let x = seed;
      for (let step = 0; step < STEPS; step++) x += x * x;
      return x;
    });
    const sums = tabulate(THREADS, (thread) => sumOver(lanes, (lane) => ends[thread * lanes + lane]));
    const spec = { options: { CHAINS: chains, UNROLL }, params: { rounds: STEPS / UNROLL }, workgroups };
    return {
      plan: { launches: [launch(shaders.arithmetic, spec)] },
      inputs: { seeds },
      expected: { out: tabulate(workgroups * THREADS, (i) => sums[i % THREADS]) },
      work: 2 * workgroups * THREADS * lanes * STEPS,
    };
  });
}

/** A copy, and two passes that mostly read. `words` is a multiple of 16,384. */
export function bandwidthProbes(words: number): Probe[] {
  const x = new Int32Array(words);
  // Scrambled, as some GPUs compress regular data.
  for (let i = 0; i < words; i++) x[i] = Math.imul(i, 0x9e3779b9);
  const passes = [{ READS: 1 }, { READS: 16 }, { READS: 16, SIDE_BY_SIDE: true }];
  return passes.map((options) => {
    const { READS: reads, SIDE_BY_SIDE } = options;
    const stretch = SIDE_BY_SIDE ? 4 : 1024;
    const out = new Int32Array(words / reads);
    for (let i = 0; i < words; i++) out[stretch * Math.floor(i / (stretch * reads)) + (i % stretch)] += x[i];
    const spec = { options, params: { packs: out.length / 4 }, workgroups: out.length / 1024 };
    return {
      plan: { launches: [launch(shaders.bandwidth, spec)] },
      inputs: { x },
      expected: { out },
      work: 4 * (words + out.length),
    };
  });
}
