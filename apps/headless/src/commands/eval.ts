import { grantedFiles } from '../hosts/granted-files.js';
import { asFolder, type Grants } from '../hosts/host.js';
import { runJob } from '../hosts/run.js';
import { checkOutputs, writeWhole } from '../io/files.js';
import { plainLines, printResult } from '../io/terminal.js';
import score, { type EvaluateInput } from '../jobs/evaluate.js';
import { scoringTasks } from '../tasks/index.js';
import type { Scored } from '../tasks/task.js';
import type { CommonOptions } from './options.js';
import { type Assignment, changed, supply } from './task-inputs.js';

interface EvalOptions extends CommonOptions {
  data?: string;
  split?: string;
  model?: string;
  predictions?: string;
  baseline?: string;
  descriptions?: string;
  allow?: string[];
  limit?: number;
  out?: string;
  set?: Assignment[];
  with?: Assignment[];
}

/** Scores what needs no device, so that no host starts. */
function scoreHere(input: EvaluateInput, grants: Grants): Promise<Scored<unknown>> {
  return score(
    {
      runtime: () => Promise.reject(new Error('Predictions and baselines are scored without a device.')),
      folder: (key) => asFolder(grants[key].location, grantedFiles(grants[key])),
      progress: () => undefined,
      note: (text) => process.stderr.write(`${plainLines(text)}\n`),
    },
    input,
  );
}

export async function evaluate(name: string, options: EvalOptions): Promise<void> {
  const task = await scoringTasks[name]();
  const { host, data, model, predictions, descriptions, limit, out, split = task.splits[0] } = options;
  const command = `eval ${name}`;
  if (!task.splits.includes(split))
    throw new Error(`${command} has no split "${split}". Choose one of: ${task.splits.join(', ')}.`);
  const shorthands = (['baseline', 'allow'] as const).flatMap((key): Assignment[] =>
    options[key] ? [[key, JSON.stringify(options[key])]] : [],
  );
  const settings = changed(task.settings ?? {}, [...(options.set ?? []), ...shorthands], command);
  const named = { model, predictions, ...Object.fromEntries(options.with ?? []), data };
  const inputs = { ...task.inputs, ...task.inputsFor?.(settings) };
  const { grants, supplied } = await supply(command, inputs, named);
  checkOutputs({ out }, { predictions });

  const input = { task: name, split, limit, descriptions, settings, supplied };
  const { scores, submission } = await (supplied.texts.predictions || options.baseline
    ? scoreHere(input, grants)
    : runJob('evaluate', input, { host, grants }));
  await printResult(scores, options, () => plainLines(task.format(scores)));
  if (out === undefined) return;
  if (submission === undefined) throw new Error(`${command} has no submission file to write.`);
  writeWhole(out, submission);
}
