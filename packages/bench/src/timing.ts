/** Milliseconds for one run. */
export interface Timing {
  median: number;
  min: number;
  max: number;
  samples: number;
  /** The only sample is the first run, which includes compiling shaders. */
  cold?: true;
}

/** Does the work `times` in a row and waits for it. A number that it resolves to is its own measure of one run, in ms. */
export type Runner = (times: number) => Promise<unknown>;

/** Long enough to hide the timer's step and, for kernels, the wait for the queue. */
const SAMPLE_MS = 40;
const BUDGET_MS = 4000;
const [FEWEST_ROUNDS, MOST_ROUNDS] = [3, 21];
/** A run this long needs no warming up, and averages out its own noise. */
export const LONG_RUN_MS = 1000;
/** A runner stops short of the fewest rounds rather than take longer than this. */
const RUNNER_BUDGET_MS = 8000;

export async function wallTime(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function sample(run: Runner, times: number): Promise<number> {
  const start = performance.now();
  const measured = await run(times);
  return typeof measured === 'number' ? measured : (performance.now() - start) / times;
}

/** Also warms up: a GPU's clock rises only under load. */
async function calibrate(run: Runner): Promise<number> {
  let times = 1;
  while (times < 4096 && (await wallTime(() => run(times))) < SAMPLE_MS) times *= 2;
  return times;
}

export function summarize(samples: number[]): Timing {
  const sorted = samples.toSorted((a, b) => a - b);
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  return { median, min: sorted[0], max: sorted[sorted.length - 1], samples: sorted.length };
}

/**
 * The runners take turns, so that heat and other load fall on all alike.
 * `longRuns[i]` is a long, warm run that runner `i` has made already, and is its first sample.
 */
export async function timeInterleaved(
  runners: Runner[],
  { longRuns = [], budgetMs = BUDGET_MS }: { longRuns?: (number | undefined)[]; budgetMs?: number } = {},
): Promise<Timing[]> {
  const samples = runners.map((_, i): number[] => (longRuns[i] ? [longRuns[i]] : []));
  const repeats: number[] = [];
  for (const [i, run] of runners.entries()) repeats.push(longRuns[i] ? 1 : await calibrate(run));
  const deadline = performance.now() + budgetMs;
  for (let round = 0; round < FEWEST_ROUNDS || (round < MOST_ROUNDS && performance.now() < deadline); round++) {
    for (const [i, run] of runners.entries()) {
      const taken = samples[i];
      if (taken.length > round || (taken.length + 1) * (taken[0] ?? 0) > RUNNER_BUDGET_MS) continue;
      taken.push(await sample(run, repeats[i]));
    }
  }
  return samples.map(summarize);
}
