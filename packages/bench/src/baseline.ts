import * as v from 'valibot';
import type { BenchReport } from './benchmarks.js';

const positive = v.pipe(v.number(), v.gtValue(0));
const entrySchema = v.object({
  name: v.string(),
  ours: v.boolean(),
  ms: v.optional(v.object({ median: positive, min: positive, cold: v.optional(v.boolean()) })),
});
const baselineSchema = v.object({
  version: v.literal(1),
  adapter: v.object({ name: v.string() }),
  timer: v.string(),
  ceilings: v.object({ gflops: positive }),
  rows: v.array(v.object({ name: v.string(), kind: v.string(), entries: v.array(entrySchema) })),
});

/** What a comparison needs of an earlier report. */
export type Baseline = v.InferOutput<typeof baselineSchema>;
type Timed = Baseline['rows'][number]['entries'][number];

export interface Change {
  row: string;
  entry: string;
  beforeMs: number;
  afterMs: number;
  verdict: 'slower' | 'faster' | 'same';
}

export interface Comparison {
  changes: Change[];
  slower: number;
  /** The arithmetic ceiling now over the baseline's. Far from 1, the machine changed and not the code. */
  ceilingRatio: number;
}

/** Takes a report's parsed JSON. `name` is its file's, for messages. */
export function parseBaseline(value: unknown, name: string): Baseline {
  const { success, output, issues } = v.safeParse(baselineSchema, value);
  if (success) return output;
  const place = v.getDotPath(issues[0]) ?? 'the top level';
  throw new Error(`${name} is not a version 1 report of deixis bench. At ${place}: ${issues[0].message}.`);
}

/** Even the quickest sample of `later` is behind the median of `earlier`, by more than the noise of `earlier`. */
export function isSlower(later: { min: number }, earlier: { median: number; min: number }, tolerance: number): boolean {
  return later.min > earlier.median + Math.max(tolerance * earlier.median, earlier.median - earlier.min);
}

/** Refuses a baseline whose figures cannot be compared with this adapter's. */
export function checkAdapter(baseline: string, adapter: string): void {
  if (baseline !== adapter) throw new Error(`The baseline is from "${baseline}", and this adapter is "${adapter}".`);
}

function changeOf(row: string, now: Timed, before: Timed | undefined, tolerance: number): Change[] {
  if (!now.ms || !before?.ms || now.ms.cold || before.ms.cold) return [];
  const slower = isSlower(now.ms, before.ms, tolerance);
  const verdict = slower ? 'slower' : isSlower(before.ms, now.ms, tolerance) ? 'faster' : 'same';
  const entry = now.name === before.name ? now.name : `${now.name}, chosen in place of ${before.name}`;
  return [{ row, entry, beforeMs: before.ms.median, afterMs: now.ms.median, verdict }];
}

/** Compares each variant with itself, and what Deixis runs with what it ran. Peers are left out. */
export function compareReports(report: BenchReport, baseline: Baseline, tolerance = 0.1): Comparison {
  checkAdapter(baseline.adapter.name, report.adapter.name);
  if (baseline.timer !== report.timer)
    throw new Error(`The baseline was timed by ${baseline.timer}, and this run by ${report.timer}.`);
  const changes = report.rows.flatMap(({ name, kind, entries }) => {
    const earlier = baseline.rows.find((row) => row.name === name)?.entries ?? [];
    return entries
      .filter(({ ours }) => ours || kind === 'kernel')
      .flatMap((entry) =>
        earlier
          .filter((before) => before.name === entry.name || (kind === 'kernel' && before.ours && entry.ours))
          .flatMap((before) => changeOf(name, entry, before, tolerance)),
      );
  });
  if (changes.length === 0) throw new Error('The baseline has none of the rows that ran.');
  const slower = changes.filter(({ verdict }) => verdict === 'slower').length;
  return { changes, slower, ceilingRatio: report.ceilings.gflops / baseline.ceilings.gflops };
}
