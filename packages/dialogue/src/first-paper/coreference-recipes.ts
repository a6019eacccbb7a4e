import * as v from 'valibot';
import { epochEntries } from '../loop/epochs.js';
import { whole } from '../loop/settings.js';
import { frozenWords, startEntries } from '../pretrained/blueprint.js';
import { type CoreferenceInputs, inputsSchema } from './objects.js';
import { frozenMatching } from './small-starts.js';

export const coreferenceRecipeSchema = v.strictObject({
  ...startEntries,
  ...epochEntries,
  inputs: inputsSchema,
  /** Larger scenes are left out of training. */
  mostObjects: whole(1),
  /** Trains on only so many objects of each turn. */
  objectsPerTurn: v.nullable(whole(1)),
  /** See `referentSets`. */
  holdOut: v.nullable(whole(2)),
});

export type CoreferenceRecipe = v.InferOutput<typeof coreferenceRecipeSchema>;

const paper: CoreferenceRecipe = {
  // The authors' code starts from BERT's embeddings and lowest layers, and never from a pretrained LXMERT.
  encoder: 'google-bert/bert-base-uncased',
  layers: 5,
  config: { model_type: 'lxmert', r_layers: 3, x_layers: 3, vision: true, head: 'sequential' },
  inputs: {
    descriptions: 'detector',
    words: 'both',
    features: true,
    boxes: true,
    counts: true,
    utterance: true,
    systemTurn: true,
    previousObjects: 'last',
    ownId: true,
    globalTokens: false,
    duplicates: true,
    maxLength: 50,
  },
  mostObjects: 60,
  objectsPerTurn: null,
  holdOut: null,
  seed: 122,
  epochs: 10,
  steps: null,
  batchSize: 4,
  accumulate: 32,
  optimizer: { kind: 'bertadam', lr: 5e-5, weightDecay: 0.01 },
  // Their schedule is far longer than their run, so the rate never leaves its warm-up.
  schedule: { kind: 'linear', warmUp: 0.1, total: 91_100 },
  validateEvery: null,
  checkpointEvery: 50,
};

function variant(inputs: Partial<CoreferenceInputs>, config = {}): CoreferenceRecipe {
  return { ...paper, inputs: { ...paper.inputs, ...inputs }, config: { ...paper.config, ...config } };
}

const linear = { head: 'linear' };
const global = (inputs: Partial<CoreferenceInputs>): CoreferenceRecipe =>
  variant({ globalTokens: true, ...inputs }, linear);

/** It needs no pictures: classes come from the catalogue, and the RoI features are zero. */
const small: CoreferenceRecipe = {
  ...variant(
    { descriptions: 'catalogue', features: false, systemTurn: false, previousObjects: 'all', maxLength: 40 },
    {
      hidden_size: 32,
      num_attention_heads: 1,
      intermediate_size: 64,
      r_layers: 1,
      x_layers: 1,
      visual_feat_dim: 4,
      hidden_dropout_prob: 0,
      attention_probs_dropout_prob: 0,
      initializer_range: 0.1,
    },
  ),
  encoder: null,
  layers: 1,
  mostObjects: 141,
  objectsPerTurn: 10,
  holdOut: 8,
  steps: 1500,
  batchSize: 16,
  accumulate: 1,
  optimizer: { kind: 'adamw', lr: 1.5e-3, weightDecay: 0.01, maxGradNorm: 1, groups: [frozenWords, frozenMatching] },
  schedule: { kind: 'linear', warmUp: 0.05 },
  validateEvery: 500,
  checkpointEvery: 100,
};

/** Table 3's rows, Table 4's, then the setting that runs without a GPU. */
export const coreferenceRecipes = {
  paper,
  'no-features': variant({ features: false }),
  'no-boxes': variant({ boxes: false }),
  'no-counts': variant({ counts: false }),
  'no-vision': variant({ features: false }, { vision: false }),
  'no-utterance': variant({ utterance: false }),
  'no-system-turn': variant({ systemTurn: false }),
  'no-previous-objects': variant({ previousObjects: 'none' }),
  'no-descriptions': variant({ words: 'none' }),
  'no-colours': variant({ words: 'type' }),
  'no-types': variant({ words: 'colours' }),
  'no-ids': variant({ ownId: false }),
  oracle: variant({ descriptions: 'catalogue' }),
  'all-previous-objects': variant({ previousObjects: 'all' }, linear),
  'no-duplicates': variant({ duplicates: false }),
  global: global({}),
  'global-all-previous-objects': global({ previousObjects: 'all' }),
  'global-no-descriptions': global({ words: 'none' }),
  'global-no-features': global({ features: false }),
  'global-oracle': global({ descriptions: 'catalogue' }),
  small,
};
