import { readdirSync, readFileSync } from 'node:fs';

export const MOST_RUNS = 5;
/** No run of a row starts once it has taken this long. */
const ENOUGH_MS = 6000;
const SAMPLE_EVERY_MS = 50;

export interface Row {
  name: string;
  /** Gives the figures as they are printed. */
  measure(): Promise<string>;
}

/** The median wall time of `run`. What it returns is called off the clock, to clean up. */
export async function medianMs(run: () => unknown): Promise<string> {
  const times: number[] = [];
  const began = performance.now();
  while (times.length < MOST_RUNS && performance.now() - began < ENOUGH_MS) {
    const start = performance.now();
    const cleanUp = await run();
    times.push(performance.now() - start);
    if (typeof cleanUp === 'function') await cleanUp();
  }
  const median = times.sort((a, b) => a - b)[(times.length - 1) >> 1];
  return `${median.toFixed(median < 10 ? 1 : 0)} ms`;
}

/** What a Linux process and its descendants hold, without files that are only mapped. */
function heldBytes(pid: string): number {
  try {
    const shares = readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').matchAll(/^Pss_(?:Anon|Shmem):\s+(\d+)/gm);
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
    );
    const bytes = [...[...shares].map(([, kB]) => 1024 * Number(kB)), ...children.map(heldBytes)];
    return bytes.reduce((total, part) => total + part, 0);
  } catch {
    // It has just ended.
    return 0;
  }
}

/** How far the memory of this process and its descendants rises during `run`. A software adapter's buffers count. */
export async function peakBytes(run: () => Promise<unknown>): Promise<number> {
  const before = heldBytes('self');
  let peak = before;
  const sample = (): void => {
    peak = Math.max(peak, heldBytes('self'));
  };
  const sampler = setInterval(sample, SAMPLE_EVERY_MS);
  await run().finally(() => clearInterval(sampler));
  sample();
  return peak - before;
}
