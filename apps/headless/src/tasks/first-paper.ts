import {
  type CoreferenceRecipe,
  coreferenceRecipes,
  type Detector,
  type DisambiguationRecipe,
  disambiguationRecipes,
  type GenerativeRecipe,
  generativeRecipes,
  type Looking,
  loadDetector,
  trainCoreference,
  trainDisambiguation,
  trainGenerative,
} from '@deixis/dialogue';
import type { Runtime } from '@deixis/runtime';
import { encoderInput, type Inputs, type TaskContext, type TrainingTask } from './task.js';

export const lookingInputs: Inputs = { detector: { kind: 'model', shipped: 'detector' }, features: { kind: 'cache' } };

export function looking(context: TaskContext, runtime: () => Promise<Runtime>): Omit<Looking, 'data'> {
  let detector: Promise<Detector> | undefined;
  return {
    detector: () => {
      detector ??= runtime().then((rt) => loadDetector({ runtime: rt, model: context.folder('detector') }));
      return detector;
    },
    cache: context.folder('features'),
    onScene: (progress) => context.progress({ label: 'Looking at scenes', ...progress }),
  };
}

const hint = (task: string) => (out: string) => `deixis eval ${task} --data SIMMC --split dev --model ${out}`;

export const disambiguation: TrainingTask<DisambiguationRecipe> = {
  recipes: disambiguationRecipes,
  inputs: encoderInput,
  train: (context) => trainDisambiguation({ ...context, encoder: context.folder('encoder') }),
  hint: hint('disambiguation'),
};

export const coreference: TrainingTask<CoreferenceRecipe> = {
  recipes: coreferenceRecipes,
  inputs: (recipe) => ({ ...encoderInput(recipe), ...lookingInputs }),
  train: (context) =>
    trainCoreference({
      ...context,
      ...looking(context, async () => context.runtime),
      encoder: context.folder('encoder'),
    }),
  hint: hint('coreference'),
};

export const generative: TrainingTask<GenerativeRecipe> = {
  recipes: generativeRecipes,
  inputs: encoderInput,
  train: (context) => trainGenerative({ ...context, encoder: context.folder('encoder') }),
  hint: hint('coreference'),
};
