/** Milliseconds for one run. */
export interface Timing {
  median: number;
  min: number;
  max: number;
  samples: number;
}

/** Does the work `times` in a row and waits for it. */
export type Runner = (times: number) => Promise<unknown>;

/** Long enough to hide the timer's step and, for kernels, the wait for the queue. */
const SAMPLE_MS = 40;
const BUDGET_MS = 4000;
const [FEWEST_ROUNDS, MOST_ROUNDS] = [3, 21];

async function timeOnce(run: Runner, times: number): Promise<number> {
  const start = performance.now();
  await run(times);
  return (performance.now() - start) / times;
}

/** Also warms up: a GPU's clock rises only under load. */
async function calibrate(run: Runner): Promise<number> {
  let times = 1;
  while (times < 4096 && (await timeOnce(run, times)) * times < SAMPLE_MS) times *= 2;
  return times;
}

export function summarize(samples: number[]): Timing {
  const sorted = samples.toSorted((a, b) => a - b);
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  return { median, min: sorted[0], max: sorted[sorted.length - 1], samples: sorted.length };
}

/** The runners take turns, so that heat and other load fall on all alike. */
export async function timeInterleaved(runners: Runner[]): Promise<Timing[]> {
  const repeats: number[] = [];
  for (const run of runners) repeats.push(await calibrate(run));
  const samples = runners.map((): number[] => []);
  const deadline = performance.now() + BUDGET_MS;
  for (let round = 0; round < FEWEST_ROUNDS || (round < MOST_ROUNDS && performance.now() < deadline); round++) {
    for (const [i, run] of runners.entries()) samples[i].push(await timeOnce(run, repeats[i]));
  }
  return samples.map(summarize);
}
