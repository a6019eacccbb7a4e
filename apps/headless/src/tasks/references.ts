import {
  type Agreement,
  agreement,
  type DrexRecipe,
  drexRecipes,
  findReferences,
  formatLabel,
  type Label,
  loadDrex,
  parseLabels,
  type Reference,
  readLabels,
  trainDrex,
  turnKey,
} from '@deixis/dialogue';
import { columns, percent } from '../io/format.js';
import type { NamedText, ScoringContext, ScoringTask, TrainingTask } from './task.js';

export const training: TrainingTask<DrexRecipe> = {
  recipes: drexRecipes,
  inputs: ({ encoder }) => ({ encoder: { kind: 'model', location: encoder } }),
  train: (context) => trainDrex({ ...context, encoder: context.folder('encoder') }),
  hint: (out) => `deixis resolve FILE --student ${out}`,
};

interface Scores extends Agreement {
  split: string;
  turns: number;
  /** Turns that the predictions leave out. */
  omitted: number;
  labelledBy: string[];
}

function matching(labels: Label[], { name, text }: NamedText): (Label | undefined)[] {
  const predicted = parseLabels(text, name);
  return labels.map((label) => predicted.get(turnKey(label)));
}

async function predict(labels: Label[], context: ScoringContext<unknown>): Promise<(Label | undefined)[]> {
  const [file, model] = [context.text('predictions'), context.folder('model')];
  if (file) return matching(labels, file);
  const dialogues = labels.map(({ messages }) => messages);
  const drex = model && (await loadDrex({ runtime: await context.runtime(), model }));
  const references: Reference[][] = drex
    ? await drex.extract(dialogues, { onProgress: (progress) => context.progress({ label: 'Reading', ...progress }) })
    : dialogues.map(findReferences);
  return labels.map((label, at) => ({ ...label, references: references[at], model: model?.name ?? 'phrase finder' }));
}

export const scoring: ScoringTask<Scores> = {
  splits: ['dev', 'train', 'devtest'],
  inputs: { model: { kind: 'model' }, predictions: { kind: 'text' } },
  async evaluate(context) {
    const { data, split, limit } = context;
    const labels = [...(await readLabels(data, split)).values()].slice(0, limit);
    const found = await predict(labels, context);
    const [scored, predicted] = [labels.filter((_, at) => found[at]), found.filter((label) => label !== undefined)];
    if (scored.length === 0) throw new Error(`There is no turn of ${split} that has both a label and a prediction.`);
    const [gold, guesses] = [scored, predicted].map((list) => list.map(({ references }) => references));
    const labelledBy = [...new Set(scored.map(({ model }) => model))];
    return {
      scores: {
        split,
        turns: scored.length,
        omitted: labels.length - scored.length,
        labelledBy,
        ...agreement(gold, guesses),
      },
      submission: predicted.map(formatLabel).join(''),
    };
  },
  format: ({ split, turns, omitted, labelledBy, ...scores }) =>
    [
      `references on ${split}, ${turns.toLocaleString('en')} turns, against labels by ${labelledBy.join(' and ')}`,
      ...columns([
        ['Exact', percent(scores.exact, 1)],
        ['F1', percent(scores.f1, 1)],
        ['Type', percent(scores.type, 1)],
        ['Attributes', percent(scores.attributes, 1)],
        ['Position', percent(scores.position, 1)],
        ...(omitted ? [['Not scored', `${omitted} turns that the predictions leave out`]] : []),
      ]),
    ].join('\n'),
};
