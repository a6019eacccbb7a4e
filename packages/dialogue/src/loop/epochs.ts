import * as v from 'valibot';
import { amount, type Loop, loopEntries, whole } from './settings.js';

/** For recipes that state their length in epochs, as papers do. */
export const epochEntries = {
  ...loopEntries,
  batchSize: whole(1),
  epochs: amount,
  /** Takes the place of `epochs`. */
  steps: v.nullable(whole(1)),
  /** Null validates after each epoch. */
  validateEvery: v.nullable(whole(1)),
};

export type Epochs = v.InferOutput<v.ObjectSchema<typeof epochEntries, undefined>>;

export function loopOver(examples: number, recipe: Epochs): Loop {
  const perEpoch = Math.ceil(Math.ceil(examples / recipe.batchSize) / recipe.accumulate);
  return {
    ...recipe,
    steps: recipe.steps ?? Math.max(1, Math.round(recipe.epochs * perEpoch)),
    validateEvery: recipe.validateEvery ?? perEpoch,
  };
}
