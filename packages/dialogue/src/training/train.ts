import type { ModelSource } from '@deixis/models';
import { type Folder, validate } from '../folder.js';
import { fingerprint } from '../loop/order.js';
import { type RunOptions, type Trainee, type TrainingResult, train } from '../loop/train.js';
import { toBatch } from '../resolver/batch.js';
import { type EncodedTurn, encodeTurn } from '../resolver/encode.js';
import { saveResolver } from '../resolver/files.js';
import type { Resolver } from '../resolver/resolver.js';
import { batchPlan } from './batches.js';
import { type Example, readExamples, type SimmcExamples } from './examples.js';
import { resolverLoss } from './loss.js';
import { type Recipe, recipeSchema, resolverRecipes } from './recipes.js';
import { startResolver } from './start.js';
import { merit, type Validation, validateResolver } from './validation.js';

export interface TrainingOptions extends RunOptions<Validation> {
  /** SIMMC, in its official layout. Only train and dev are read. */
  data: Folder;
  recipe?: Recipe;
  /** Where to find the recipe's encoder, if not on the hub. */
  encoder?: ModelSource | Folder;
}

interface Step {
  examples: Example[];
  turns: EncodedTurn[];
}

function trainee(
  resolver: Resolver,
  data: SimmcExamples,
  recipe: Recipe,
  signal?: AbortSignal,
): Trainee<Step, Validation> {
  const { runtime, network, lexicon, parts } = resolver;
  const plan = batchPlan(data.training, recipe);
  return {
    parameters: new Map(
      [...parts.weights.parameters].filter(([name]) => !/^(embeddings\.|judge\.|acts$|ngrams$)/.test(name)),
    ),
    batch(index) {
      const examples = plan(index);
      return { examples, turns: examples.map(({ turn }) => encodeTurn(turn, lexicon)) };
    },
    loss({ examples, turns }) {
      const logits = network.forward(toBatch(runtime, turns, lexicon, network.features), recipe.dropout);
      return resolverLoss(logits, examples, turns, recipe.lossWeights);
    },
    validate: () => validateResolver(resolver, data.validation, signal),
    merit,
    save: (out) => saveResolver(resolver, out),
    dispose: () => resolver.dispose(),
  };
}

/** Trains a resolver. The same recipe, data and adapter give the same weights, however often the run is killed. */
export async function trainResolver(options: TrainingOptions): Promise<TrainingResult<Validation>> {
  const { runtime, out, signal, onProgress } = options;
  const recipe = validate(recipeSchema, options.recipe ?? resolverRecipes.shipped, 'recipe');
  const examples = await readExamples(options.data, recipe.holdOut, recipe.seed);
  const all = Object.values(examples.training).flat();
  if (!all.length) throw new Error(`${options.data.name} has no labelled turn to train on`);
  const gist = ({ turn, ...labels }: Example): unknown => [turn.messages.at(-1), turn.objects.length, labels];
  const encoder = recipe.encoder === null ? null : (options.encoder ?? recipe.encoder);
  const start = async (): Promise<Trainee<Step, Validation>> =>
    trainee(await startResolver({ runtime, recipe, encoder, examples }, { signal }), examples, recipe, signal);
  const {
    judge,
    penalties,
    architecture: { ngramBuckets, thresholds, ...network },
    ...rest
  } = recipe;
  return train({
    runtime,
    out,
    recipe,
    identity: { ...rest, network },
    data: fingerprint(all.map(gist)),
    start,
    onProgress,
    signal,
  });
}
