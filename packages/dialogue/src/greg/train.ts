import {
  fromCheckpoint,
  Mdetr,
  type ModelConfig,
  type ModelSource,
  type TrainableGrounder,
  Uninext,
  Weights,
} from '@deixis/models';
import { add } from '@deixis/runtime';
import { type Folder, validate } from '../folder.js';
import { epochBatches, fingerprint } from '../loop/order.js';
import { type RunOptions, type Trainee, type TrainingResult, train } from '../loop/train.js';
import type { Blueprint } from '../pretrained/blueprint.js';
import { openTokenizer, ownTokenizerFiles, readTokenizerFiles, vocabularySize } from '../pretrained/tokenizer-files.js';
import { saveModel } from '../pretrained/weights.js';
import type { Random } from '../random.js';
import { openSource } from '../resolver/files.js';
import { grounderFinder, groundTurns, VERSION } from './evaluate.js';
import { type Example, type LoadedGrounder, makeExample, uploadExamples } from './examples.js';
import { bestThreshold, groundingScores } from './metrics.js';
import { type GroundingRecipe, groundingRecipeSchema } from './recipes.js';
import { shapeTurns } from './shape-turns.js';
import { piecesOf } from './text.js';
import { simmcTurns, type Turns } from './turns.js';

export type GroundingValidation = { ap: number; objectF1: number; meanF1: number; threshold: number };

export interface GroundingTraining extends RunOptions<GroundingValidation> {
  recipe: GroundingRecipe;
  /** SIMMC 2.1, with its pictures. */
  data?: Folder;
  /** For the modular set-up on SIMMC: what `deixis label` wrote for train and dev. */
  labels?: Folder;
  /** The weights to start from. Generated scenes need none. */
  checkpoint?: ModelSource | Folder;
  /** Where to find the recipe's tokenizer, if not on the hub. */
  tokenizer?: ModelSource | Folder;
  note?: (text: string) => void;
}

interface Batch {
  examples: Example[];
  random: Random;
}

const MODELS = { mdetr: Mdetr, uninext: Uninext };
const VOCABULARY_TURNS = 1000;

async function readTurns({ recipe, data, labels, checkpoint }: GroundingTraining): Promise<[Turns, Turns]> {
  const { steps, accumulate, batchSize, validationTurns, setUp, config } = recipe;
  if (recipe.data === 'shapes')
    return [shapeTurns('train', steps * accumulate * batchSize), shapeTurns('dev', validationTurns)];
  if (!data) throw new Error('This recipe needs --data: SIMMC 2.1, with its pictures');
  if (!checkpoint) throw new Error(`This recipe needs the published ${config.model_type}: --with checkpoint=FILE`);
  if (setUp === 'modular' && !labels)
    throw new Error('The modular set-up needs references, which "deixis label" writes: --with labels=FOLDER');
  if (setUp !== 'modular' && labels) throw new Error('The end-to-end set-up reads the dialogue, and takes no labels');
  return [
    await simmcTurns(data, 'train', { labels }),
    await simmcTurns(data, 'dev', { labels, limit: validationTurns }),
  ];
}

async function makeBlueprint({ recipe, tokenizer: given }: GroundingTraining, turns: Turns): Promise<Blueprint> {
  const source = given ?? recipe.tokenizer;
  const files = source === null ? undefined : await openSource(source);
  const texts: string[] = [];
  for (let index = 0; !files && index < Math.min(turns.count, VOCABULARY_TURNS); index++)
    texts.push(...piecesOf(await turns.at(index), recipe.setUp));
  const tokenizerFiles = files ? await readTokenizerFiles(files) : ownTokenizerFiles(texts);
  const tokenizer = await openTokenizer(tokenizerFiles, files?.name ?? 'the new model');
  const text_config = { vocab_size: vocabularySize(tokenizerFiles), ...(recipe.config.text_config as ModelConfig) };
  return { config: { ...recipe.config, text_config }, tokenizer, tokenizerFiles };
}

async function startGrounder(options: GroundingTraining, { config }: Blueprint): Promise<TrainableGrounder> {
  const { runtime, recipe, checkpoint, note } = options;
  const build = (weights: Weights): TrainableGrounder => new MODELS[recipe.config.model_type](weights, config);
  if (!checkpoint) {
    return build(Weights.random(runtime, { seed: recipe.seed, std: Number(config.initializer_range ?? 0.02) }));
  }
  const model = await fromCheckpoint(runtime, await openSource(checkpoint), build, { signal: options.signal });
  if (model.unmatched.length > 0) note?.(`The model does not use these tensors: ${model.unmatched.join(', ')}`);
  return model;
}

async function startTrainee(
  options: GroundingTraining,
  [training, held]: [Turns, Turns],
): Promise<Trainee<Batch, GroundingValidation>> {
  const { runtime, recipe, signal } = options;
  const { setUp, augmentation } = recipe;
  const blueprint = await makeBlueprint(options, training);
  const model = await startGrounder(options, blueprint);
  const grounder: LoadedGrounder = { runtime, model, setUp, tokenizer: blueprint.tokenizer };
  const indicesOf = epochBatches([...Array(training.count).keys()], recipe);
  let { threshold } = model;
  return {
    parameters: model.parameters,
    async batch(index, random) {
      const examples: Example[] = [];
      for (const turn of await Promise.all(indicesOf(index).map(training.at)))
        examples.push(await makeExample(grounder, turn, augmentation ? { ...augmentation, random } : undefined));
      return { examples, random };
    },
    *loss({ examples, random }) {
      const targets = examples.map((example) => example.targets);
      const settings = { training: true, uniform: () => random.uniform() };
      const terms = yield* model.losses(uploadExamples(grounder, examples), targets, settings);
      return Object.values(terms).reduce((total, term) => add(total, term));
    },
    async validate() {
      const outcomes = await groundTurns(held, grounderFinder(grounder), { signal });
      threshold = bestThreshold(outcomes);
      const { ap, objectF1, meanF1 } = groundingScores(outcomes, { threshold });
      return { ap, objectF1, meanF1, threshold };
    },
    merit: ({ ap }) => ap,
    save: (out) => saveModel(out, blueprint, model, { threshold, deixis: { version: VERSION, set_up: setUp } }),
    dispose: () => model.dispose(),
  };
}

/** Trains MDETR or UNINEXT. The step with the best AP on dev is kept, with the threshold that suits Object-F1 there. */
export async function trainGrounder(given: GroundingTraining): Promise<TrainingResult<GroundingValidation>> {
  const options = { ...given, recipe: validate(groundingRecipeSchema, given.recipe, 'recipe') };
  const turns = await readTurns(options);
  const skipped = turns[0].skipped + turns[1].skipped;
  if (skipped) options.note?.(`Leaving out ${skipped} turns whose picture is absent`);
  const data = fingerprint(turns.map(({ identity }) => identity));
  return train({ ...options, data, start: () => startTrainee(options, turns) });
}
