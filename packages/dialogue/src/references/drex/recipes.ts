import * as v from 'valibot';
import { fraction, loopEntries, whole } from '../../loop/settings.js';
import { startEntries } from '../../pretrained/blueprint.js';

export const drexRecipeSchema = v.strictObject({
  ...loopEntries,
  ...startEntries,
  batchSize: whole(1),
  /** How many of the last messages are read. */
  history: whole(1),
  /** The share of the training dialogues that choose the best step. */
  heldOut: fraction,
});

export type DrexRecipe = v.InferOutput<typeof drexRecipeSchema>;

/** Appendix A.1 of the second paper: 100 epochs of its 4,239 turns. It names no schedule. */
const paper: DrexRecipe = {
  encoder: 'openai-community/gpt2',
  layers: null,
  config: {},
  history: 100,
  heldOut: 0.05,
  batchSize: 16,
  accumulate: 1,
  steps: 26_500,
  seed: 0,
  optimizer: { kind: 'adamw', lr: 1e-3, eps: 1e-6, weightDecay: 0 },
  schedule: { kind: 'constant', warmUp: 0 },
  validateEvery: 265,
  checkpointEvery: 265,
};

/** Sized for a CPU: only the upper half of distilgpt2 learns. */
const small: DrexRecipe = {
  ...paper,
  encoder: 'distilbert/distilgpt2',
  config: { embd_pdrop: 0, resid_pdrop: 0, attn_pdrop: 0 },
  history: 3,
  batchSize: 4,
  steps: 280,
  optimizer: {
    kind: 'adamw',
    lr: 3e-4,
    weightDecay: 0,
    maxGradNorm: 1,
    groups: [{ match: 'wte|wpe|\\.h\\.[0-2]\\.', lr: 0 }],
  },
  schedule: { kind: 'linear', warmUp: 0.05 },
  validateEvery: 140,
  checkpointEvery: 70,
};

/** A tiny model from random weights, to try the machinery. So narrow a model learns slowly from GPT-2's 0.02. */
const quick: DrexRecipe = {
  ...small,
  encoder: null,
  config: {
    ...small.config,
    model_type: 'gpt2',
    n_embd: 32,
    n_head: 2,
    n_layer: 2,
    n_positions: 256,
    initializer_range: 0.15,
  },
  batchSize: 8,
  steps: 100,
  optimizer: { kind: 'adamw', lr: 5e-3, weightDecay: 0, maxGradNorm: 1 },
};

export const drexRecipes = { small, paper, quick };
