import { type TuningTable, tuningKey, usableVariants } from '@deixis/kernels';
import { suites } from '@deixis/kernels/testing';
import type { KernelCall, Runtime } from '@deixis/runtime';
import { isSlower } from './baseline.js';
import { raceVariants } from './kernel-rows.js';
import type { Progress } from './options.js';
import type { Entry } from './rows.js';
import { watchLaunches } from './shaders.js';

/** One problem's race. */
export interface Tuned {
  key: string;
  /** The variant that ran before, and the one that runs now. */
  before: string;
  after: string;
  entries: Entry[];
}

export interface TuneOptions {
  onProgress?(progress: Progress): void;
  onTuned?(tuned: Tuned): void;
}

/** A rival must win by this share, so that noise does not change the table from one run to the next. */
const MARGIN = 0.03;
const BUDGET_MS = 1000;

/** The quickest variant that is right, unless the present one is within the noise of it. */
export function pickWinner(entries: Entry[]): string | undefined {
  const timed = entries.flatMap(({ name, ours, ms }) => (ms ? [{ name, ours, ms }] : []));
  const [best] = timed.toSorted((a, b) => a.ms.median - b.ms.median);
  const present = timed.find(({ ours }) => ours);
  return (present && !isSlower(present.ms, best.ms, MARGIN) ? present : best)?.name;
}

/**
 * Runs `work` to see which problems it launches, then checks and times the variants of each on random data.
 * Loads the winners into the runtime, and returns its whole table, to save and pass to `createRuntime({ tuning })`.
 */
export async function tune(rt: Runtime, work: () => unknown, options: TuneOptions = {}): Promise<TuningTable> {
  const keyOf = ({ kernel, problem }: KernelCall): string => tuningKey(kernel, problem);
  const launched = await watchLaunches(rt, work, keyOf);
  if (launched.size === 0) throw new Error('The work launched no kernel, so there is nothing to tune.');
  await rt.sync();
  const races = [...launched].flatMap(([key, { kernel, problem, variant }]) => {
    const suite = suites.find((each) => each.kernel === kernel);
    const open = !rt.variants[kernel.name] && usableVariants(kernel, problem, rt.target).length > 1;
    return suite && open ? [{ key, suite, problem, before: variant }] : [];
  });
  const variants = { ...rt.tuning?.variants };
  for (const [done, { key, suite, problem, before }] of races.entries()) {
    options.onProgress?.({ done, total: races.length, label: key });
    const { entries } = await raceVariants(rt, suite, { name: key, problem }, { budgetMs: BUDGET_MS });
    const winner = pickWinner(entries);
    if (winner) variants[key] = winner;
    options.onTuned?.({ key, before, after: winner ?? before, entries });
  }
  const table: TuningTable = { version: 1, adapter: rt.adapter.name, variants };
  rt.tune(table);
  return table;
}
