import {
  type BoxFinder,
  baselineFinder,
  type GroundingRecipe,
  type GroundingScores,
  grounderFinder,
  groundingRecipes,
  groundingScores,
  groundTurns,
  loadGrounder,
  loadResolver,
  resolverFinder,
  type Split,
  shapeTurns,
  simmcTurns,
  type Turns,
  trainGrounder,
} from '@deixis/dialogue';
import { DEFAULT_GROUNDER } from '@deixis/models';
import { columns, percent } from '../io/format.js';
import type { Inputs, ScoringContext, ScoringTask, TrainingTask } from './task.js';

interface Settings {
  /** Null takes the model's own. */
  threshold: number | null;
  baseline: string | null;
}

interface Scores extends GroundingScores {
  split: string;
  system: string;
  threshold: number;
  turns: number;
  skipped: number;
  labelledBy: string[];
}

const SHAPE_TURNS = 2000;
const corpus: Inputs = { data: { kind: 'folder', optional: true }, labels: { kind: 'folder' } };

export const training: TrainingTask<GroundingRecipe> = {
  recipes: groundingRecipes,
  inputs: ({ tokenizer }) => ({
    ...corpus,
    checkpoint: { kind: 'model' },
    tokenizer: { kind: 'model', location: tokenizer },
  }),
  train: ({ folder, ...context }) =>
    trainGrounder({
      ...context,
      data: folder('data'),
      labels: folder('labels'),
      checkpoint: folder('checkpoint'),
      tokenizer: folder('tokenizer'),
    }),
  hint: (out) => `deixis ground IMAGE "PHRASE" --model ${out}`,
};

interface System {
  name: string;
  finder: BoxFinder;
  threshold: number;
  setUp?: GroundingRecipe['setUp'];
}

async function loadSystem({ folder, ...context }: ScoringContext<Settings>): Promise<System> {
  const { baseline } = context.settings;
  if (baseline) return { name: `baseline ${baseline}, on true boxes`, finder: baselineFinder(baseline), threshold: 0 };
  const [runtime, model] = [await context.runtime(), folder('model')];
  if (!model) {
    const resolver = await loadResolver({ runtime, model: folder('resolver') });
    // The resolver has already chosen, so all its boxes count.
    return { name: 'resolver', finder: resolverFinder(resolver, { grounder: folder('grounder') }), threshold: 0 };
  }
  const grounder = await loadGrounder(runtime, model);
  const { config, threshold } = grounder.model;
  const { setUp } = grounder;
  return { name: `${config.model_type}, ${setUp}`, finder: grounderFinder(grounder), threshold, setUp };
}

async function readTurns({ split, limit, folder }: ScoringContext<Settings>, { setUp }: System): Promise<Turns> {
  const [data, labels] = [folder('data'), folder('labels')];
  if (split === 'shapes') {
    if (labels) throw new Error('Generated turns have references of their own, and take no labels.');
    return shapeTurns('test', limit ?? SHAPE_TURNS);
  }
  if (!data) throw new Error(`Scoring on ${split} needs --data: SIMMC 2.1, with its pictures.`);
  if (setUp === 'modular' && !labels)
    throw new Error('This model is modular, and needs the references of "deixis label": --with labels=FOLDER.');
  if (setUp === 'end-to-end' && labels) throw new Error('This model reads the dialogue itself, and takes no labels.');
  return simmcTurns(data, split as Split, { labels, limit });
}

export const scoring: ScoringTask<Scores, Settings> = {
  splits: ['devtest', 'dev', 'train', 'shapes'],
  inputs: {
    ...corpus,
    model: { kind: 'model' },
    resolver: { kind: 'model', shipped: 'resolver' },
    grounder: { kind: 'model', location: DEFAULT_GROUNDER },
  },
  settings: { threshold: null, baseline: null },
  async evaluate(context) {
    const { split, settings } = context;
    if (context.descriptions) throw new Error('Grounding sees only the picture, and takes no --descriptions.');
    const given = settings.threshold;
    if (given !== null && !(typeof given === 'number' && given >= 0 && given <= 1))
      throw new Error(`threshold must be a number from 0 to 1, not ${JSON.stringify(given)}.`);
    const system = await loadSystem(context);
    const turns = await readTurns(context, system);
    const outcomes = await groundTurns(turns, system.finder, {
      onProgress: (progress) => context.progress({ label: 'Grounding', ...progress }),
    });
    const threshold = given ?? system.threshold;
    const { count, skipped, labelledBy } = turns;
    const about = { split, system: system.name, threshold, turns: count, skipped, labelledBy };
    return { scores: { ...about, ...groundingScores(outcomes, { threshold }) } };
  },
  format({ split, system, threshold, turns, skipped, labelledBy, ap, objectF1, meanF1 }) {
    const rows = [
      ['AP', percent(ap, 2)],
      ['Object-F1', percent(objectF1, 2)],
      ['Mean-F1', percent(meanF1, 2)],
      ['Threshold', String(threshold)],
      ['System', system],
    ];
    if (labelledBy.length > 0) rows.push(['References', `from ${labelledBy.join(', ')}`]);
    if (skipped) rows.push(['Not scored', `${skipped} turns whose picture is absent`]);
    return [`grounding on ${split}, ${turns.toLocaleString('en')} turns`, ...columns(rows)].join('\n');
  },
};
