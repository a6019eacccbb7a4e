import { formatProfile, formatTuning, select, traceOf, workloadNames } from '@deixis/bench';
import type { WeightFormat } from '@deixis/runtime';
import type { Grants } from '../hosts/host.js';
import { runJob } from '../hosts/run.js';
import { checkOutputs, writeWhole } from '../io/files.js';
import { plainLines, printResult } from '../io/terminal.js';
import { savedTablePath } from '../io/tuning.js';
import type { DeviceInput, Work } from '../jobs/measure.js';
import type { CommonOptions } from './options.js';

interface WorkOptions extends CommonOptions, DeviceInput {
  model?: string;
  tokens?: number[];
  weights?: WeightFormat;
}

/** The model, or the workloads whose names have all the words. With neither, the choice is the command's. */
function chooseWorks(words: string[], { model, tokens, weights }: WorkOptions): { works?: Work[]; grants?: Grants } {
  if (model !== undefined) {
    if (words.length > 0) throw new Error('Give a workload or --model, not both.');
    return { works: [{ tokens: tokens ?? [1, 128], weights }], grants: { model: { location: model } } };
  }
  if (tokens || weights) throw new Error('--tokens and --weights need --model.');
  if (words.length === 0) return {};
  const matches = select(
    workloadNames.map((name) => ({ name })),
    words.join(' '),
  );
  return { works: matches.map(({ name }) => name) };
}

export async function tune(words: string[], options: WorkOptions & { out?: string }): Promise<void> {
  const { host, out, requireGpu } = options;
  const { works, grants } = chooseWorks(words, options);
  checkOutputs({ out });
  const result = await runJob('tune', { works, requireGpu }, { host, grants });
  const path = out ?? savedTablePath(result.adapter.name);
  writeWhole(path, `${JSON.stringify(result.table, null, 2)}\n`);
  const use = out === undefined ? 'Every command now loads it on this adapter.' : 'Name it with --tuning.';
  await printResult({ ...result, path }, options, ({ adapter, problems }) =>
    plainLines(`${formatTuning(adapter, problems)}\nThe table is in ${path}. ${use}`),
  );
  const faults = result.problems.flatMap(({ entries }) => entries.filter(({ fault }) => fault));
  if (faults.length > 0) throw new Error(`${faults.length} variants were wrong or did not run, and were not chosen.`);
}

export async function profile(words: string[], options: WorkOptions & { trace?: string }): Promise<void> {
  const { host, trace, requireGpu, variant } = options;
  const { works = ['minilm 1x128 call'], grants } = chooseWorks(words, options);
  if (works.length > 1) throw new Error(`Name one workload. "${words.join(' ')}" matches:\n  ${works.join('\n  ')}`);
  checkOutputs({ trace });
  const report = await runJob('profile', { work: works[0], requireGpu, variant }, { host, grants });
  if (trace !== undefined) writeWhole(trace, JSON.stringify(traceOf(report)));
  await printResult(report, options, () => plainLines(formatProfile(report)));
}
