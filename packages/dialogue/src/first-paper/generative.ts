import { GPT2LMHeadModel, type Tokenizer } from '@deixis/models';
import { validate } from '../folder.js';
import { loopOver } from '../loop/epochs.js';
import { epochBatches, fingerprintEach } from '../loop/order.js';
import { type TrainingResult, train } from '../loop/train.js';
import { makeBlueprint } from '../pretrained/blueprint.js';
import { startModel } from '../pretrained/weights.js';
import type { ScoreOptions } from '../resolver/resolver.js';
import { objectF1 } from '../simmc/metrics.js';
import { fromLine } from '../simmc/predictions.js';
import type { System, Turn } from '../simmc/system.js';
import {
  continuationOf,
  type GenerativeSettings,
  generativeSchema,
  MARKERS,
  namesIn,
  promptOf,
} from './belief-lines.js';
import { type GenerativeRecipe, generativeRecipeSchema } from './generative-recipes.js';
import { continueAll, type Line, languageModelLoss } from './language-model.js';
import { startCopying } from './small-starts.js';
import { type Found, loadWeights, saveSystem } from './stored.js';
import { referentSets, type SystemOptions } from './turns.js';

interface Writer {
  model: GPT2LMHeadModel;
  tokenizer: Tokenizer;
  settings: GenerativeSettings;
}

function promptIds(turn: Turn, settings: GenerativeSettings, tokenizer: Tokenizer): number[] {
  return tokenizer.tokenize(promptOf(turn, settings)).slice(-settings.promptLength);
}

/** The reply has no part in the score, so writing stops with the belief state. */
async function writeReferents(
  { model, tokenizer, settings }: Writer,
  turns: Turn[],
  options: ScoreOptions,
): Promise<number[][]> {
  const prompts = turns.map((turn) => promptIds(turn, settings, tokenizer));
  const stopIds = ['<EOB>', '<EOS>'].map((token) => tokenizer.tokenId(token));
  const outputs = await continueAll(model, prompts, { ...settings.decoding, stopIds }, options);
  return outputs.map((ids) => fromLine(tokenizer.decode(ids)).referents ?? []);
}

/** The challenge's coreference baseline: GPT-2, taught to continue a dialogue with its belief state. */
export async function trainGenerative(
  options: SystemOptions<GenerativeRecipe, { f1: number }>,
): Promise<TrainingResult<{ f1: number }>> {
  const { runtime, signal } = options;
  const recipe = validate(generativeRecipeSchema, options.recipe, 'recipe');
  const settings = validate(generativeSchema, recipe, 'recipe');
  const { training, validation } = await referentSets(options.data, recipe);
  const continuations = training.map(({ exchange }) => continuationOf(exchange, recipe.objectsOnly));
  const blueprint = await makeBlueprint(recipe, {
    encoder: options.encoder,
    texts: [...training.map(({ turn }) => promptOf(turn, settings)), ...continuations],
    tokens: [...MARKERS, ...(recipe.objectsOnly ? [] : namesIn(training.map(({ exchange }) => exchange)))],
  });
  const { tokenizer } = blueprint;
  const config = { ...blueprint.config, architectures: ['GPT2LMHeadModel'], eos_token_id: tokenizer.tokenId('<EOS>') };
  const lines = training.map(({ turn }, at): Line => {
    const prompt = promptIds(turn, settings, tokenizer);
    const continuation = tokenizer.tokenize(continuations[at]).slice(0, settings.decoding.maxNewTokens);
    return { ids: [...prompt, ...continuation], from: recipe.objectsOnly ? prompt.length : 1 };
  });

  return train({
    ...options,
    recipe: loopOver(lines.length, recipe),
    identity: { recipe, config },
    data: fingerprintEach(lines),
    start: async () => {
      const model = await startModel(
        runtime,
        blueprint,
        (weights) => new GPT2LMHeadModel(weights, config),
        recipe.seed,
        blueprint.files ? undefined : startCopying,
      );
      return {
        parameters: model.parameters,
        batch: epochBatches(lines, { ...recipe, sizeOf: ({ ids }) => ids.length }),
        loss: (batch) => languageModelLoss(model, batch),
        validate: async () => {
          const written = await writeReferents(
            { model, tokenizer, settings },
            validation.map(({ turn }) => turn),
            { signal },
          );
          const outcomes = validation.map(({ exchange }, at) => ({
            gold: exchange.referents ?? [],
            predicted: written[at],
          }));
          return { f1: objectF1(outcomes).f1 };
        },
        merit: ({ f1 }) => f1,
        save: (out) => saveSystem(out, { blueprint, model }, 'generative', settings),
        dispose: () => model.dispose(),
      };
    },
  });
}

export async function loadGenerative(found: Found): Promise<System> {
  const { config, tokenizer } = found.blueprint;
  const settings = validate(generativeSchema, found.settings, `the settings of ${found.weights.name}`);
  const model = await loadWeights(found, (weights) => new GPT2LMHeadModel(weights, config));
  return {
    tasks: ['coreference'],
    predict: async (turns, request) => {
      const written = await writeReferents({ model, tokenizer, settings }, turns, request);
      return { forbiddenInputs: [], predictions: written.map((referents) => ({ referents })) };
    },
    dispose: () => model.dispose(),
  };
}
