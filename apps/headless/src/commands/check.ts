import { formatChecks } from '@deixis/bench';
import { runJob } from '../hosts/run.js';
import { printResult } from '../io/terminal.js';
import type { CommonOptions } from './options.js';

export async function check(filter: string | undefined, options: CommonOptions): Promise<void> {
  const report = await runJob('check', { filter }, { host: options.host });
  await printResult(report, options, formatChecks);
  if (report.failed > 0) throw new Error(`${report.failed} of the checks failed.`);
}
