import * as v from 'valibot';
import { epochEntries } from '../loop/epochs.js';
import { whole } from '../loop/settings.js';
import { startEntries } from '../pretrained/blueprint.js';
import { generativeEntries } from './belief-lines.js';

export const generativeRecipeSchema = v.strictObject({
  ...startEntries,
  ...generativeEntries,
  ...epochEntries,
  /** Learns to write the objects alone. Otherwise the whole line costs loss: prompt, belief state and reply. */
  objectsOnly: v.boolean(),
  /** See `referentSets`. */
  holdOut: v.nullable(whole(2)),
});

export type GenerativeRecipe = v.InferOutput<typeof generativeRecipeSchema>;

const paper: GenerativeRecipe = {
  encoder: 'openai-community/gpt2',
  layers: null,
  config: {},
  exchanges: 2,
  objectIds: true,
  promptLength: 412,
  decoding: { temperature: 1, topP: 0.9, seed: 42, maxNewTokens: 100 },
  objectsOnly: false,
  holdOut: null,
  seed: 42,
  epochs: 2,
  steps: null,
  batchSize: 4,
  accumulate: 1,
  optimizer: { kind: 'adamw', lr: 5e-5, weightDecay: 0, maxGradNorm: 1 },
  schedule: { kind: 'linear', warmUp: 0 },
  validateEvery: null,
  checkpointEvery: 1000,
};

/** GPT-2's own vocabulary makes even one layer too slow to score on a CPU, so this starts from nothing. */
const small: GenerativeRecipe = {
  ...paper,
  encoder: null,
  layers: 1,
  config: {
    model_type: 'gpt2',
    n_embd: 64,
    n_head: 1,
    n_inner: 128,
    n_positions: 64,
    embd_pdrop: 0,
    attn_pdrop: 0,
    resid_pdrop: 0,
    initializer_range: 0.05,
  },
  exchanges: 1,
  promptLength: 40,
  decoding: { ...paper.decoding, temperature: 0, topP: 1, maxNewTokens: 12 },
  objectsOnly: true,
  holdOut: 8,
  steps: 1200,
  batchSize: 32,
  optimizer: { ...paper.optimizer, lr: 2e-3 },
  schedule: { kind: 'linear', warmUp: 0.05 },
  validateEvery: 400,
  checkpointEvery: 100,
};

/** Table 3's rows 2 and 3, then the setting that runs without a GPU. */
export const generativeRecipes = { paper, 'no-object-ids': { ...paper, objectIds: false }, small };
