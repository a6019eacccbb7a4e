import { type Recipe, resolverRecipes, trainResolver } from '@deixis/dialogue';
import type { TrainingTask } from './task.js';

export const training: TrainingTask<Recipe> = {
  recipes: resolverRecipes,
  inputs: ({ encoder }) => ({ encoder: { kind: 'model', location: encoder } }),
  train: (context) => trainResolver({ ...context, encoder: context.folder('encoder') }),
  hint: (out) => `deixis resolve --model ${out}`,
};
