import {
  type BaselineName,
  baseline,
  type CoreferenceRecipe,
  coreferenceRecipes,
  type DescriptionSource,
  type DisambiguationRecipe,
  disambiguationRecipes,
  type EvaluationTask,
  evaluate,
  type ForbiddenInput,
  loadSystem,
  type Metric,
  type Scores,
  type Split,
  type System,
} from '@deixis/dialogue';
import { columns, percent } from '../io/format.js';
import { looking, lookingInputs } from './first-paper.js';
import { encoderInput, type ScoringContext, type ScoringTask } from './task.js';

interface Settings {
  baseline: BaselineName | null;
  allow: ForbiddenInput[];
  /** For a checkpoint of the paper's authors, the recipe that it was trained by. */
  recipe: string | null;
}

function headline(metric: Metric): string {
  const error = metric.standardError === null ? '' : ` ± ${(metric.standardError * 100).toFixed(2)}`;
  return percent('accuracy' in metric ? metric.accuracy : metric.f1, 2) + error;
}

function format(scores: Scores): string {
  const turns = ({ turns }: Metric): string => `${turns.toLocaleString('en')} turns`;
  const rows =
    'accuracy' in scores
      ? [['Accuracy', headline(scores)]]
      : [
          ['Precision', percent(scores.precision, 2)],
          ['Recall', percent(scores.recall, 2)],
          ['F1', headline(scores)],
        ];
  for (const [group, metric] of Object.entries(scores.breakdown))
    rows.push([
      `  ${group.replace('afterClarification', 'after a clarification')}`,
      `${headline(metric)}, ${turns(metric)}`,
    ]);
  if (scores.omitted) rows.push(['Not scored', `${scores.omitted} turns that the predictions leave out`]);
  if (scores.descriptions) rows.push(['Descriptions', scores.descriptions]);
  if (scores.unseenScenes) rows.push(['Not described', `${scores.unseenScenes} scenes that have no picture`]);
  rows.push(['Forbidden inputs', scores.forbiddenInputs ? scores.forbiddenInputs.join(', ') || 'none' : 'not known']);
  return [`${scores.task} on ${scores.split}, ${turns(scores)}`, ...columns(rows)].join('\n');
}

function recipeOf(task: EvaluationTask, { recipe }: Settings): CoreferenceRecipe | DisambiguationRecipe | undefined {
  if (recipe === null) return undefined;
  const recipes = Object.entries(task === 'disambiguation' ? disambiguationRecipes : coreferenceRecipes);
  const found = recipes.find(([name]) => name === recipe);
  if (found) return found[1];
  throw new Error(
    `There is no ${task} recipe "${recipe}". Choose one of: ${recipes.map(([name]) => name).join(', ')}.`,
  );
}

async function openSystem(task: EvaluationTask, context: ScoringContext<Settings>): Promise<System> {
  const { settings } = context;
  if (settings.baseline) return baseline(settings.baseline);
  const [model, encoder] = [context.folder('model'), context.folder('encoder')];
  if (!model) throw new Error('This copy of Deixis has no resolver of its own. Name one with --model.');
  return loadSystem({ runtime: await context.runtime(), model, recipe: recipeOf(task, settings), encoder });
}

export function scoring(task: EvaluationTask): ScoringTask<Scores, Settings> {
  return {
    splits: ['devtest', 'dev', 'train'],
    inputs: {
      model: { kind: 'model', shipped: 'resolver' },
      predictions: { kind: 'text' },
      ...lookingInputs,
    },
    inputsFor: (settings) => encoderInput({ encoder: recipeOf(task, settings)?.encoder ?? null }),
    settings: { baseline: null, allow: [], recipe: null },
    evaluate: async (context) => {
      const options = { task, data: context.data, limit: context.limit, split: context.split as Split };
      const file = context.text('predictions');
      if (file) return evaluate({ ...options, predictions: { ...file, bytes: new TextEncoder().encode(file.text) } });
      return evaluate({
        ...options,
        ...looking(context, context.runtime),
        descriptions: context.descriptions as DescriptionSource,
        allow: context.settings.allow,
        system: await openSystem(task, context),
        onProgress: (progress) => context.progress({ label: 'Resolving', ...progress }),
      });
    },
    format,
  };
}
