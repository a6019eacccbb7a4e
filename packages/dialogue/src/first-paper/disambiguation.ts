import { validate } from '../folder.js';
import { loopOver } from '../loop/epochs.js';
import { fingerprintEach } from '../loop/order.js';
import { type TrainingResult, train } from '../loop/train.js';
import { makeBlueprint } from '../pretrained/blueprint.js';
import { classifierTrainee, classify, type Labelled } from '../pretrained/classify.js';
import { startModel } from '../pretrained/weights.js';
import type { System } from '../simmc/system.js';
import { type DisambiguationRecipe, disambiguationRecipeSchema } from './disambiguation-recipes.js';
import {
  ambiguousClass,
  dialogueText,
  disambiguationSchema,
  disambiguator,
  encodeDialogue,
  speakerTokens,
} from './disambiguator.js';
import { type Found, loadWeights, saveSystem } from './stored.js';
import { type LabelledTurn, officialSets, type SystemOptions } from './turns.js';

export async function trainDisambiguation(
  options: SystemOptions<DisambiguationRecipe, { accuracy: number }>,
): Promise<TrainingResult<{ accuracy: number }>> {
  const { runtime, encoder, signal } = options;
  const recipe = validate(disambiguationRecipeSchema, options.recipe, 'recipe');
  const settings = validate(disambiguationSchema, recipe, 'recipe');
  const sets = await officialSets(options.data, 'ambiguous');
  const texts = sets.training.map(({ turn }) => dialogueText(turn, settings));
  const blueprint = await makeBlueprint(recipe, { encoder, texts, tokens: speakerTokens(settings) });
  const { config, tokenizer } = blueprint;
  const encode = ({ turn, exchange }: LabelledTurn): Labelled => ({
    encoding: encodeDialogue(turn, settings, tokenizer),
    target: exchange.ambiguous ? ambiguousClass(settings) : 1 - ambiguousClass(settings),
  });
  const [training, validation] = [sets.training.map(encode), sets.validation.map(encode)];

  return train({
    ...options,
    recipe: loopOver(training.length, recipe),
    identity: { recipe, config },
    data: fingerprintEach(training),
    start: async () => {
      const model = await startModel(runtime, blueprint, disambiguator(settings, config), recipe.seed);
      const classifier = { runtime, model, padId: tokenizer.padId };
      return {
        ...classifierTrainee(classifier, { training, validation }, recipe, signal),
        save: (out) => saveSystem(out, { blueprint, model }, 'disambiguation', settings),
      };
    },
  });
}

export async function loadDisambiguation(found: Found): Promise<System> {
  const { config, tokenizer } = found.blueprint;
  const settings = validate(disambiguationSchema, found.settings, `the settings of ${found.weights.name}`);
  const model = await loadWeights(found, disambiguator(settings, config));
  return {
    tasks: ['disambiguation'],
    predict: async (turns, request) => {
      const encodings = turns.map((turn) => encodeDialogue(turn, settings, tokenizer));
      const classes = await classify({ runtime: found.runtime, model, padId: tokenizer.padId }, encodings, request);
      return {
        forbiddenInputs: [],
        predictions: classes.map((id) => ({ ambiguous: id === ambiguousClass(settings) })),
      };
    },
    dispose: () => model.dispose(),
  };
}
