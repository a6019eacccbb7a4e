import type { ModelSource } from '@deixis/models';
import { AdamW, type Runtime, type Tensor, valueAndGrad } from '@deixis/runtime';
import { type Folder, validate, type WritableFolder } from '../folder.js';
import { toBatch } from '../resolver/batch.js';
import { encodeTurn, hash } from '../resolver/encode.js';
import { saveResolver } from '../resolver/files.js';
import type { Resolver } from '../resolver/resolver.js';
import { batchPlan } from './batches.js';
import { type RunState, resumeCheckpoint, writeCheckpoint } from './checkpoint.js';
import { type Example, readExamples } from './examples.js';
import { resolverLoss } from './loss.js';
import { type Recipe, recipeSchema, resolverRecipes } from './recipes.js';
import { startResolver } from './start.js';
import { merit, type Validation, validateResolver } from './validation.js';

export interface TrainingProgress {
  step: number;
  steps: number;
  /** A moving average. */
  loss: number;
  secondsLeft: number;
  /** On the steps that validate. */
  validation?: Validation;
}

export interface TrainingOptions {
  runtime: Runtime;
  /** SIMMC, in its official layout. Only train and dev are read. */
  data: Folder;
  /** Receives the best model and a checkpoint. The same call resumes from it. */
  out: WritableFolder;
  recipe?: Recipe;
  /** Where to find the recipe's encoder, if not on the hub. */
  encoder?: ModelSource | Folder;
  onProgress?: (progress: TrainingProgress) => void;
  signal?: AbortSignal;
}

export interface TrainingResult {
  steps: number;
  /** The step whose weights were kept, and their scores. */
  bestStep: number;
  validation: Validation;
  /** 0 for a fresh run. */
  resumedFrom: number;
}

const LOSS_WINDOW = 50;

function optimizerFor(parameters: Map<string, Tensor>, { learningRates, weightDecay }: Recipe): AdamW {
  return new AdamW(parameters, {
    lr: (name) => learningRates[name === 'ngrams' ? name : name.startsWith('encoder.') ? 'encoder' : 'rest'],
    weightDecay: (name) => (/ngrams|bias|norm/i.test(name) ? 0 : weightDecay),
    maxGradNorm: 1,
  });
}

function schedule(step: number, { steps, warmUp }: Recipe): number {
  const rise = Math.max(1, warmUp * steps);
  return Math.min((step + 1) / rise, (steps - step) / Math.max(1, steps - rise), 1);
}

function trainable({ parts }: Resolver, { learningRates }: Recipe): Map<string, Tensor> {
  const frozen = learningRates.encoder ? /^embeddings\./ : /^(embeddings|encoder)\./;
  return new Map([...parts.weights.parameters].filter(([name]) => !frozen.test(name)));
}

function fingerprint(examples: Example[]): number {
  const gist = ({ turn, ...labels }: Example): unknown => [turn.messages.at(-1), turn.objects.length, labels];
  return hash(JSON.stringify(examples.map(gist)));
}

/** Trains a resolver. The same recipe, data and adapter give the same weights, however often the run is killed. */
export async function trainResolver(options: TrainingOptions): Promise<TrainingResult> {
  const { runtime, out, signal, onProgress } = options;
  const recipe = validate(recipeSchema, options.recipe ?? resolverRecipes.shipped, 'recipe');
  const { steps } = recipe;
  const { training, validation: held } = await readExamples(options.data, recipe.holdOut, recipe.seed);
  const examples = Object.values(training).flat();
  if (!examples.length) throw new Error(`${options.data.name} has no labelled turn to train on`);

  const fresh: RunState = { recipe: JSON.stringify(recipe), data: fingerprint(examples), step: 0 };
  const checkpoint = await resumeCheckpoint(runtime, out, fresh);
  const state = checkpoint?.state ?? fresh;
  const resumedFrom = state.step;
  let resolver: Resolver | undefined;
  let optimizer: AdamW | undefined;
  try {
    const encoder = recipe.encoder === null ? null : (options.encoder ?? recipe.encoder);
    resolver = await startResolver(
      { runtime, recipe, encoder, examples, trained: checkpoint?.weights ?? new Map() },
      { signal },
    );
    const { network, lexicon } = resolver;
    const parameters = trainable(resolver, recipe);
    optimizer = optimizerFor(parameters, recipe);
    if (checkpoint) optimizer.restore(checkpoint.optimizer, state.step);
    else await writeCheckpoint(out, state, parameters, optimizer);

    const plan = batchPlan(training, recipe);
    const update = (step: number): Promise<ArrayLike<number>> => {
      const batch = plan(step);
      const turns = batch.map(({ turn }) => encodeTurn(turn, lexicon));
      runtime.seed(recipe.seed * steps + step);
      return runtime.scope(() => {
        const inputs = toBatch(runtime, turns, lexicon, recipe.architecture.ngramBuckets);
        const { value, gradients } = valueAndGrad(parameters, () =>
          resolverLoss(network.forward(inputs, recipe.dropout), batch, turns, recipe.lossWeights),
        );
        optimizer?.step(gradients, { lrScale: schedule(step, recipe) });
        return value.read();
      });
    };

    const started = performance.now();
    let loss = 0;
    while (state.step < steps) {
      signal?.throwIfAborted();
      const latest = (await update(state.step))[0];
      const step = ++state.step;
      if (!Number.isFinite(latest)) throw new Error(`Training diverged at step ${step}: lower the learning rates`);
      loss += (latest - loss) / Math.min(step - resumedFrom, LOSS_WINDOW);

      const due = (interval: number): boolean => step % interval === 0 || step === steps;
      const validation = due(recipe.validateEvery) ? await validateResolver(resolver, held, signal) : undefined;
      if (validation && (!state.best || merit(validation) >= merit(state.best.validation))) {
        state.best = { step, validation };
        await saveResolver(resolver, out);
      }
      if (validation || due(recipe.checkpointEvery)) await writeCheckpoint(out, state, parameters, optimizer);
      const secondsLeft = (((performance.now() - started) / 1000) * (steps - step)) / (step - resumedFrom);
      onProgress?.({ step, steps, loss, secondsLeft, ...(validation && { validation }) });
    }
    const best = state.best as NonNullable<RunState['best']>;
    return { steps, bestStep: best.step, validation: best.validation, resumedFrom };
  } finally {
    for (const tensor of checkpoint?.optimizer.values() ?? []) tensor.dispose();
    optimizer?.dispose();
    resolver?.dispose();
  }
}
