import type { AdapterDescription, Runtime } from '@deixis/runtime';
import { type CallOptions, callJobs } from './call-rows.js';
import { kernelJobs } from './kernel-rows.js';
import { type RunOptions, runJobs } from './options.js';
import type { Row } from './rows.js';

export interface BenchReport {
  version: 1;
  adapter: AdapterDescription;
  rows: Row[];
  /** How many of our own entries were wrong or did not run. A peer's fault does not count. */
  failed: number;
}

export async function runBenchmarks(rt: Runtime, options: RunOptions & CallOptions = {}): Promise<BenchReport> {
  const rows = await runJobs([...kernelJobs(rt), ...callJobs(rt, options)], options);
  const faults = rows.flatMap(({ kind, entries }) =>
    entries.filter(({ ours, fault }) => fault && (ours || kind === 'kernel')),
  );
  return { version: 1, adapter: rt.adapter, rows, failed: faults.length };
}
