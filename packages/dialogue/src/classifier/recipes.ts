import * as v from 'valibot';
import { epochEntries } from '../loop/epochs.js';
import { fraction, whole } from '../loop/settings.js';
import { frozenWords, startEntries, undecayed } from '../pretrained/blueprint.js';

export const classifierRecipeSchema = v.strictObject({
  ...startEntries,
  ...epochEntries,
  columns: v.strictObject({ text: v.string(), label: v.string() }),
  /** The share of each label's texts that validates, where there is no validation file. */
  holdOut: fraction,
  /** The most tokens in a text; null takes the model's window. */
  maxLength: v.nullable(whole(2)),
  /** Cuts a longer text, which is otherwise an error. */
  truncate: v.boolean(),
});

export type ClassifierRecipe = v.InferOutput<typeof classifierRecipeSchema>;

/** As Devlin et al. fine-tune BERT. */
const base: ClassifierRecipe = {
  encoder: 'google-bert/bert-base-uncased',
  layers: null,
  config: {},
  columns: { text: 'text', label: 'label' },
  holdOut: 0.1,
  maxLength: null,
  truncate: false,
  seed: 1,
  epochs: 3,
  steps: null,
  batchSize: 16,
  accumulate: 1,
  optimizer: { kind: 'adamw', lr: 3e-5, weightDecay: 0.01, maxGradNorm: 1, groups: [undecayed] },
  schedule: { kind: 'linear', warmUp: 0.1 },
  validateEvery: null,
  checkpointEvery: 200,
};

const small: ClassifierRecipe = {
  ...base,
  encoder: 'sentence-transformers/all-MiniLM-L6-v2',
  optimizer: { ...base.optimizer, lr: 2e-4, groups: [undecayed, frozenWords] },
};

export const classifierRecipes = { small, base };
