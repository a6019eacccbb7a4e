import { type CheckResult, checkCase, suites } from '@deixis/kernels/testing';
import type { AdapterDescription, Runtime } from '@deixis/runtime';
import { type RunOptions, runJobs } from './options.js';

export interface CheckReport {
  version: 1;
  adapter: AdapterDescription;
  results: CheckResult[];
  failed: number;
}

/** Checks every variant that this adapter can run, on every awkward case, against float64. */
export async function runChecks(rt: Runtime, options: RunOptions = {}): Promise<CheckReport> {
  const jobs = suites.flatMap((suite) =>
    suite.cases
      .filter(({ benchmark }) => !benchmark)
      .map((each) => ({ name: `${suite.kernel.name} ${each.name}`, run: () => checkCase(rt.device, suite, each) })),
  );
  const results = (await runJobs(jobs, options)).flat();
  return { version: 1, adapter: rt.adapter, results, failed: results.filter(({ fault }) => fault).length };
}
