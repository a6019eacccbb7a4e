import { type ModelConfig, PerObjectLxmert } from '@deixis/models';
import * as v from 'valibot';
import { validate } from '../folder.js';
import { loopOver } from '../loop/epochs.js';
import { epochBatches, fingerprintEach } from '../loop/order.js';
import { fraction } from '../loop/settings.js';
import { type TrainingResult, train } from '../loop/train.js';
import { makeBlueprint } from '../pretrained/blueprint.js';
import { startModel } from '../pretrained/weights.js';
import type { Random } from '../random.js';
import { objectF1, THRESHOLDS } from '../simmc/metrics.js';
import { detectorId, type Looking, requireDetector } from '../simmc/pictures.js';
import type { System } from '../simmc/system.js';
import { type Answered, CoreferenceModel, idsAbove } from './coreference-model.js';
import { type CoreferenceRecipe, coreferenceRecipeSchema } from './coreference-recipes.js';
import { describeObjects, forbiddenIn, GLOBAL_TOKENS, inputsSchema } from './objects.js';
import { objectText, questionOf } from './sentences.js';
import { startMatching } from './small-starts.js';
import { type Found, loadWeights, saveSystem } from './stored.js';
import { type LabelledTurn, referentSets, type SystemOptions } from './turns.js';

type Validation = { f1: number; threshold: number };

/** The default threshold is that of the authors' code, whose checkpoints store none. */
const settingsSchema = v.object({
  inputs: inputsSchema,
  threshold: v.optional(fraction, 0.35),
  /** Whose features the model was trained on. */
  detector: v.optional(v.number()),
});

/** SIMMC itself has two corrupt pictures, but a model should not quietly learn from many blank scenes. */
const MOST_UNSEEN = 0.05;

function bestThreshold(turns: Answered[], probabilities: number[][]): Validation {
  const scored = THRESHOLDS.map((threshold) => {
    const outcomes = turns.map((turn, at) => ({
      gold: turn.referents,
      predicted: idsAbove(threshold, turn, probabilities[at]),
    }));
    return { f1: objectF1(outcomes).f1, threshold };
  });
  return scored.reduce((best, each) => (each.f1 > best.f1 ? each : best));
}

/** The referents and the mentioned objects, filled up to `count` with others at random. */
function sampleObjects(turn: Answered, count: number | null, random: Random): Answered {
  if (count === null) return turn;
  const rank = ({ id }: { id: number }): number =>
    turn.referents.includes(id) ? 0 : turn.mentioned.includes(id) ? 1 : 2;
  const objects = random.shuffled(turn.objects).sort((a, b) => rank(a) - rank(b));
  return { ...turn, objects: objects.slice(0, count) };
}

export async function trainCoreference(
  options: SystemOptions<CoreferenceRecipe, Validation> & Looking,
): Promise<TrainingResult<Validation>> {
  const { runtime, signal } = options;
  const recipe = validate(coreferenceRecipeSchema, options.recipe, 'recipe');
  const { inputs } = recipe;
  const sets = await referentSets(options.data, recipe);
  const names = [...sets.training, ...sets.validation].map(({ turn }) => turn.scene);
  const described = await describeObjects(names, inputs, { ...options, cache: options.cache ?? options.out });
  const { unseenScenes = 0, scenes } = described;
  if (unseenScenes > scenes.size * MOST_UNSEEN)
    throw new Error(
      `${options.data.name} lacks the pictures of ${unseenScenes} of its ${scenes.size} scenes. The recipe "small" needs none.`,
    );
  const answered = ({ turn, exchange }: LabelledTurn): Answered => ({
    ...questionOf(turn, described, inputs),
    referents: exchange.referents ?? [],
  });
  const validation = sets.validation.map(answered);
  const training = sets.training
    .map(answered)
    .filter(({ objects }) => objects.length && objects.length <= recipe.mostObjects);
  if (!training.length) throw new Error(`No turn of ${options.data.name} has from 1 to ${recipe.mostObjects} objects`);

  const texts = [
    ...training.flatMap(({ context }) => context),
    ...[...scenes.values()].flat().map((object) => objectText(object, inputs)),
  ];
  const blueprint = await makeBlueprint(recipe, { encoder: options.encoder, texts, tokens: GLOBAL_TOKENS });
  const detector = inputs.features ? await requireDetector(options) : undefined;
  const config: ModelConfig = { ...blueprint.config, ...(detector && { visual_feat_dim: detector.featureSize }) };
  const settings = { inputs, detector: detector && (await detectorId(detector)) };

  return train({
    ...options,
    recipe: loopOver(training.length, recipe),
    identity: { recipe, config, detector: settings.detector },
    data: fingerprintEach(training.map(({ context, referents, objects }) => [context, referents, objects.length])),
    start: async () => {
      const model = await startModel(
        runtime,
        blueprint,
        (weights) => new PerObjectLxmert(weights, config),
        recipe.seed,
        blueprint.files ? undefined : startMatching,
      );
      const asked = new CoreferenceModel(runtime, model, blueprint.tokenizer, inputs);
      const batchAt = epochBatches(training, { ...recipe, sizeOf: ({ context }) => context.join().length });
      let latest: Validation;
      return {
        parameters: model.parameters,
        batch: (index, random) => batchAt(index).map((turn) => sampleObjects(turn, recipe.objectsPerTurn, random)),
        loss: (batch) => asked.loss(batch),
        validate: async () => {
          latest = bestThreshold(validation, await asked.probabilities(validation, { signal }));
          return latest;
        },
        merit: ({ f1 }) => f1,
        save: (out) =>
          saveSystem(out, { blueprint, model }, 'coreference', { ...settings, threshold: latest.threshold }),
        dispose: () => model.dispose(),
      };
    },
  });
}

export async function loadCoreference(found: Found): Promise<System> {
  const { config, tokenizer } = found.blueprint;
  const { name } = found.weights;
  const settings = validate(settingsSchema, found.settings, `the settings of ${name}`);
  const model = await loadWeights(found, (weights) => new PerObjectLxmert(weights, config));
  return {
    tasks: ['coreference'],
    predict: async (turns, request) => {
      const inputs = { ...settings.inputs, descriptions: request.descriptions ?? settings.inputs.descriptions };
      const forbiddenInputs = forbiddenIn(inputs);
      const unasked = forbiddenInputs.filter((input) => !request.allow.includes(input));
      if (unasked.length)
        throw new Error(
          `${name} reads what the challenge forbids. To score it so, ask by name: --allow ${unasked.join()}`,
        );
      if (inputs.features) {
        const detector = await requireDetector(request);
        const isOther = settings.detector !== undefined && settings.detector !== (await detectorId(detector));
        if (isOther || detector.featureSize !== (config.visual_feat_dim ?? 2048))
          throw new Error(`${name} was trained on another detector's features. Name that one: --with detector=FOLDER`);
      }
      const { scenes, ...unseen } = await describeObjects(
        turns.map(({ scene }) => scene),
        inputs,
        request,
      );
      const questions = turns.map((turn) => questionOf(turn, { scenes }, inputs));
      const asked = new CoreferenceModel(found.runtime, model, tokenizer, inputs);
      const probabilities = await asked.probabilities(questions, request);
      const predictions = questions.map((each, at) => ({
        referents: idsAbove(settings.threshold, each, probabilities[at]),
      }));
      return { predictions, descriptions: inputs.descriptions, forbiddenInputs, ...unseen };
    },
    dispose: () => model.dispose(),
  };
}
