import {
  type Agreement,
  agreement,
  type DrexRecipe,
  drexRecipes,
  findReferences,
  formatLabel,
  type Label,
  loadDrex,
  type Message,
  parseLabels,
  type Reference,
  readLabels,
  trainDrex,
  turnKey,
} from '@deixis/dialogue';
import { columns, percent } from '../io/format.js';
import { encoderInput, type ScoringContext, type ScoringTask, type TrainingTask } from './task.js';

export const training: TrainingTask<DrexRecipe> = {
  recipes: drexRecipes,
  inputs: encoderInput,
  train: (context) => trainDrex({ ...context, encoder: context.folder('encoder') }),
  hint: (out) => `deixis resolve FILE --student ${out}`,
};

interface Scores extends Agreement {
  split: string;
  turns: number;
  /** Turns that the predictions leave out. */
  omitted: number;
  labelledBy: string[];
  predictedBy: string[];
}

interface Settings {
  baseline: string | null;
}

type Context = ScoringContext<Settings>;

const modelsOf = (labels: Label[]): string[] => [...new Set(labels.map(({ model }) => model))];

/** The label that most training turns have. */
async function commonest({ data }: Context): Promise<Reference[]> {
  const counts = new Map<string, number>();
  for (const { references } of (await readLabels(data, 'train')).values()) {
    const key = JSON.stringify(references);
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const [[most] = ['[]']] = [...counts].sort((a, b) => b[1] - a[1]);
  return JSON.parse(most);
}

async function extract(dialogues: Message[][], context: Context): Promise<[by: string, Reference[][]]> {
  const model = context.folder('model');
  if (model) {
    const drex = await loadDrex({ runtime: await context.runtime(), model });
    const onProgress = (progress: object): void => context.progress({ label: 'Reading', ...progress });
    return [model.name, await drex.extract(dialogues, { onProgress })];
  }
  const { baseline } = context.settings;
  if (baseline === 'rules') return ['the rules', dialogues.map(findReferences)];
  if (baseline === 'commonest') return ['the commonest label', Array(dialogues.length).fill(await commonest(context))];
  throw new Error('eval references needs --model, --predictions, --baseline rules or --baseline commonest.');
}

async function predict(labels: Label[], context: Context): Promise<(Label | undefined)[]> {
  const file = context.text('predictions');
  if (file) {
    const predicted = parseLabels(file.text, file.name);
    return labels.map((label) => predicted.get(turnKey(label)));
  }
  const dialogues = labels.map(({ messages }) => messages);
  const [model, references] = await extract(dialogues, context);
  return labels.map((label, at) => ({ ...label, references: references[at], model }));
}

export const scoring: ScoringTask<Scores, Settings> = {
  splits: ['dev', 'train', 'devtest'],
  inputs: { model: { kind: 'model' }, predictions: { kind: 'text' } },
  settings: { baseline: null },
  async evaluate(context) {
    const { data, split, limit } = context;
    const labels = [...(await readLabels(data, split)).values()].slice(0, limit);
    const found = await predict(labels, context);
    const [scored, predicted] = [labels.filter((_, at) => found[at]), found.filter((label) => label !== undefined)];
    if (scored.length === 0) throw new Error(`There is no turn of ${split} that has both a label and a prediction.`);
    const [gold, guesses] = [scored, predicted].map((list) => list.map(({ references }) => references));
    return {
      scores: {
        split,
        turns: scored.length,
        omitted: labels.length - scored.length,
        labelledBy: modelsOf(scored),
        predictedBy: modelsOf(predicted),
        ...agreement(gold, guesses),
      },
      submission: predicted.map(formatLabel).join(''),
    };
  },
  format: ({ split, turns, omitted, labelledBy, predictedBy, ...scores }) =>
    [
      `references on ${split}, ${turns.toLocaleString('en')} turns: ${predictedBy.join(' and ')} against labels by ${labelledBy.join(' and ')}`,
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
