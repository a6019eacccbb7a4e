import {
  type DescriptionSource,
  type EvaluationTask,
  evaluate,
  loadResolver,
  type Scores,
  type Split,
} from '@deixis/dialogue';
import { columns, percent } from '../io/format.js';
import type { ScoringTask } from './task.js';

function format(scores: Scores): string {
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

export function scoring(task: EvaluationTask): ScoringTask<Scores> {
  return {
    splits: ['devtest', 'dev', 'train'],
    inputs: { model: { kind: 'model', shipped: 'resolver' }, predictions: { kind: 'text' } },
    evaluate: async (context) => {
      const { data, limit } = context;
      const options = { task, data, limit, split: context.split as Split };
      const file = context.text('predictions');
      if (file) return evaluate({ ...options, predictions: { ...file, bytes: new TextEncoder().encode(file.text) } });
      return evaluate({
        ...options,
        descriptions: context.descriptions as DescriptionSource,
        resolver: await loadResolver({ runtime: await context.runtime(), model: context.folder('model') }),
        onProgress: (progress) => context.progress({ label: 'Resolving', ...progress }),
      });
    },
    format,
  };
}
