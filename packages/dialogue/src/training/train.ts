import { type ModelSource, readCheckpoint } from '@deixis/models';
import { type Folder, validate, type WritableFolder } from '../folder.js';
import { fingerprint } from '../loop/order.js';
import { type RunOptions, type Trainee, type TrainingResult, train } from '../loop/train.js';
import { toBatch } from '../resolver/batch.js';
import { type EncodedTurn, encodeTurn } from '../resolver/encode.js';
import { openSource, saveResolver } from '../resolver/files.js';
import type { Resolver } from '../resolver/resolver.js';
import { fitRegressions, judgeLessons } from './ambiguity.js';
import { batchPlan } from './batches.js';
import { type Example, readExamples, type SimmcExamples } from './examples.js';
import { resolverLoss } from './loss.js';
import { type Recipe, recipeSchema, resolverRecipes } from './recipes.js';
import { type Start, startResolver } from './start.js';
import {
  type AmbiguityScores,
  merit,
  type NetworkScores,
  type Validation,
  validateAmbiguity,
  validateNetwork,
} from './validation.js';

export interface TrainingOptions extends RunOptions<Partial<Validation>> {
  /** SIMMC, in its official layout. Only train and dev are read. */
  data: Folder;
  recipe?: Recipe;
  /** Where to find the recipe's encoder, if not on the hub. */
  encoder?: ModelSource | Folder;
}

type Run = Start & RunOptions<Partial<Validation>>;

interface Turns {
  examples: Example[];
  turns: EncodedTurn[];
}

const isOfNetwork = (name: string): boolean => !/^(embeddings|ambiguity)\./.test(name);

const fingerprintOf = (examples: Example[]): number =>
  fingerprint(examples.map(({ turn, ...labels }) => [turn.messages.at(-1), turn.objects.length, labels]));

function networkLessons(
  { runtime, network, lexicon, parts }: Resolver,
  training: SimmcExamples['training'],
  recipe: Recipe,
): Pick<Trainee<Turns, unknown>, 'parameters' | 'batch' | 'loss'> {
  const plan = batchPlan(training, recipe);
  return {
    parameters: new Map([...parts.weights.parameters].filter(([name]) => isOfNetwork(name))),
    batch(index) {
      const examples = plan(index);
      return { examples, turns: examples.map(({ turn }) => encodeTurn(turn, lexicon)) };
    },
    loss({ examples, turns }) {
      const logits = network.forward(toBatch(runtime, turns, lexicon), recipe.dropout);
      return resolverLoss(logits, examples, turns, recipe.lossWeights);
    },
  };
}

function keeping(
  resolver: Resolver,
  out: WritableFolder,
): Pick<Trainee<unknown, object>, 'merit' | 'save' | 'dispose'> {
  return { merit, save: () => saveResolver(resolver, out), dispose: () => resolver.dispose() };
}

function trainNetwork(run: Run): Promise<TrainingResult<NetworkScores>> {
  const { recipe, examples, out, signal } = run;
  const { ambiguity, architecture, ...settings } = recipe;
  const { ngramBuckets, thresholds, ...network } = architecture;
  return train<Turns, NetworkScores>({
    ...run,
    identity: { ...settings, network },
    data: fingerprintOf(Object.values(examples.training).flat()),
    async start() {
      const resolver = await startResolver(run, new Map(), { signal });
      return {
        ...networkLessons(resolver, examples.training, recipe),
        ...keeping(resolver, out),
        validate: () => validateNetwork(resolver, examples.validation, signal),
      };
    },
  });
}

/** Adds the ambiguity head to the network in `out`. Its checkpoint and curves have names of their own. */
function trainAmbiguityHead(run: Run): Promise<TrainingResult<AmbiguityScores>> {
  const { runtime, recipe, examples, out, signal } = run;
  return train<Example[], AmbiguityScores>({
    ...run,
    out: {
      name: out.name,
      read: (path) => out.read(`ambiguity-${path}`),
      write: (path, bytes) => out.write(`ambiguity-${path}`, bytes),
    },
    recipe: recipe.ambiguity,
    identity: recipe,
    data: fingerprintOf(examples.judged),
    async start() {
      const network = await readCheckpoint(runtime, await openSource(out), { signal, select: isOfNetwork });
      const trained = new Map([...network, ...fitRegressions(runtime, examples, recipe)]);
      const resolver = await startResolver(run, trained, { signal });
      return {
        ...judgeLessons(resolver, examples.judged, recipe.ambiguity),
        ...keeping(resolver, out),
        validate: () => validateAmbiguity(resolver, examples.validation, signal),
      };
    },
  });
}

/**
 * Trains a resolver: the network, whose steps the result counts, and then the ambiguity head.
 * The same recipe, data and adapter give the same weights, however often the run is killed.
 */
export async function trainResolver({ data, ...options }: TrainingOptions): Promise<TrainingResult<Validation>> {
  const recipe = validate(recipeSchema, options.recipe ?? resolverRecipes.shipped, 'recipe');
  const examples = await readExamples(data, recipe.holdOut, recipe.seed);
  if (!examples.judged.length) throw new Error(`${data.name} has no turn with a disambiguation label to train on`);
  const encoder = recipe.encoder === null ? null : (options.encoder ?? recipe.encoder);
  const run = { ...options, recipe, examples, encoder };
  const result = await trainNetwork(run);
  const { validation } = await trainAmbiguityHead(run);
  return { ...result, validation: { ...validation, ...result.validation } };
}
