import type { Evaluation, Scores } from '@deixis/dialogue';
import { grantedFiles } from '../hosts/granted-files.js';
import { asFolder } from '../hosts/host.js';
import { runJob } from '../hosts/run.js';
import { nameOf, readText, requireFolder, writeWhole } from '../io/files.js';
import { columns, percent } from '../io/format.js';
import { printResult } from '../io/terminal.js';
import type { EvaluateInput } from '../jobs/evaluate.js';
import { type CommonOptions, resolverGrant } from './options.js';

interface EvalOptions extends CommonOptions, Omit<EvaluateInput, 'task'> {
  data: string;
  model?: string;
  predictions?: string;
  out?: string;
}

const predictionsLimitMegabytes = 256;

export async function evaluate(task: EvaluateInput['task'], options: EvalOptions): Promise<void> {
  const { host, split, descriptions, limit, predictions } = options;
  const input = { task, split, descriptions, limit };
  const data = { location: requireFolder(options.data) };
  const { scores, submission } =
    predictions === undefined
      ? await runJob('evaluate', input, { host, grants: { data, model: resolverGrant(options.model) } })
      : await scorePredictions(input, data.location, predictions);
  await printResult(scores, options, formatScores);
  if (options.out !== undefined) writeWhole(options.out, submission);
}

/** This needs no device, so no host starts. */
async function scorePredictions(input: EvaluateInput, location: string, file: string): Promise<Evaluation> {
  const bytes = Buffer.from(await readText(file, predictionsLimitMegabytes));
  const { evaluate } = await import('@deixis/dialogue');
  const data = asFolder(location, grantedFiles({ location }));
  return evaluate({ ...input, data, predictions: { name: nameOf(file), bytes } });
}

function formatScores(scores: Scores): string {
  const error = scores.standardError === null ? '' : ` ± ${(scores.standardError * 100).toFixed(2)}`;
  const withError = (score: number): string => percent(score, 2) + error;
  const rows =
    'accuracy' in scores
      ? [['Accuracy', withError(scores.accuracy)]]
      : [
          ['Precision', percent(scores.precision, 2)],
          ['Recall', percent(scores.recall, 2)],
          ['F1', withError(scores.f1)],
        ];
  if (scores.omitted) rows.push(['Not scored', `${scores.omitted} turns that the predictions leave out`]);
  if (scores.descriptions) rows.push(['Descriptions', scores.descriptions]);
  return [`${scores.task} on ${scores.split}, ${scores.turns.toLocaleString('en')} turns`, ...columns(rows)].join('\n');
}
