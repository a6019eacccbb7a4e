import type { Verdict } from '@deixis/kernels/testing';
import { type Runner, type Timing, timeInterleaved } from './timing.js';

export interface Entry extends Verdict {
  name: string;
  /** What Deixis runs by default, which the others are compared with. */
  ours: boolean;
  /** Left out after a fault: a wrong result is never timed. */
  ms?: Timing;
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
  prepare(): Promise<{ check(): Promise<Verdict>; run: Runner; dispose(): unknown }>;
}

/** Checks each contender, then times those that are right. */
export async function race(contenders: Contender[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  const runners = new Map<Entry, Runner>();
  const prepared = [];
  try {
    for (const { name, ours, prepare } of contenders) {
      const entry: Entry = { name, ours, error: 0 };
      entries.push(entry);
      try {
        const contender = await prepare();
        prepared.push(contender);
        Object.assign(entry, await contender.check());
        if (!entry.fault) runners.set(entry, contender.run);
      } catch (error) {
        entry.fault = error instanceof Error ? error.message : String(error);
      }
    }
    const timings = await timeInterleaved([...runners.values()]);
    for (const [i, entry] of [...runners.keys()].entries()) entry.ms = timings[i];
    return entries;
  } finally {
    for (const { dispose } of prepared) await dispose();
  }
}
