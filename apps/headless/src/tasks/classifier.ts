import { type ClassifierRecipe, classifierRecipes, trainClassifier } from '@deixis/dialogue';
import { encoderInput, type NamedText, type TrainingTask } from './task.js';

export const training: TrainingTask<ClassifierRecipe> = {
  recipes: classifierRecipes,
  inputs: (recipe) => ({ data: { kind: 'text' }, validation: { kind: 'text' }, ...encoderInput(recipe) }),
  train: (context) =>
    trainClassifier({
      ...context,
      data: context.text('data') as NamedText,
      validation: context.text('validation'),
      encoder: context.folder('encoder'),
    }),
  hint: (out) => `deixis classify --model ${out} "Some text"`,
};
