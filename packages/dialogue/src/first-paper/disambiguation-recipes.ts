import * as v from 'valibot';
import { epochEntries } from '../loop/epochs.js';
import { frozenWords, startEntries, undecayed } from '../pretrained/blueprint.js';
import { disambiguationEntries } from './disambiguator.js';

export const disambiguationRecipeSchema = v.strictObject({
  ...startEntries,
  ...disambiguationEntries,
  ...epochEntries,
});
export type DisambiguationRecipe = v.InferOutput<typeof disambiguationRecipeSchema>;

const paper: DisambiguationRecipe = {
  encoder: 'TODBERT/TOD-BERT-JNT-V1',
  layers: null,
  config: {},
  format: 'tod-bert',
  history: 0,
  maxLength: 512,
  seed: 1,
  epochs: 10,
  steps: null,
  batchSize: 64,
  accumulate: 1,
  optimizer: { kind: 'adamw', lr: 5e-5, weightDecay: 0.01, maxGradNorm: 1, groups: [undecayed] },
  schedule: { kind: 'constant', warmUp: 0 },
  validateEvery: 33,
  patience: 30,
  checkpointEvery: 132,
};

/** The paper's batch of 64, in parts that fit beside a long history. */
const inParts = { batchSize: 8, accumulate: 8 };

const baseline: DisambiguationRecipe = {
  ...paper,
  encoder: 'openai-community/gpt2',
  format: 'official',
  history: 10,
  batchSize: 8,
  optimizer: { kind: 'adamw', lr: 2e-5, weightDecay: 0 },
  validateEvery: null,
  checkpointEvery: 500,
};

const small: DisambiguationRecipe = {
  ...paper,
  encoder: 'sentence-transformers/all-MiniLM-L6-v2',
  layers: 2,
  steps: 150,
  batchSize: 32,
  optimizer: { ...paper.optimizer, lr: 4e-4, groups: [undecayed, frozenWords] },
  schedule: { kind: 'linear', warmUp: 0.1 },
  validateEvery: 75,
  checkpointEvery: 25,
};

/** Table 1's rows, then the settings that run without a GPU. */
export const disambiguationRecipes = {
  paper,
  released: { ...paper, format: 'released' },
  bert: { ...paper, ...inParts, encoder: 'google-bert/bert-base-uncased', history: 'all' },
  'bert-large': { ...paper, ...inParts, encoder: 'google-bert/bert-large-uncased', history: 5 },
  gpt2: { ...paper, encoder: 'openai-community/gpt2' },
  dialogpt: { ...paper, ...inParts, encoder: 'microsoft/DialoGPT-medium', history: 5 },
  roberta: { ...paper, ...inParts, encoder: 'FacebookAI/roberta-base', history: 5 },
  lxmert: { ...paper, encoder: 'unc-nlp/lxmert-base-uncased', maxLength: 20 },
  baseline,
  small,
  'baseline-small': {
    ...small,
    encoder: 'openai-community/gpt2',
    layers: 1,
    format: 'official',
    steps: 120,
    batchSize: 16,
    validateEvery: 120,
    checkpointEvery: 40,
  },
  'lxmert-small': {
    ...small,
    encoder: null,
    layers: 1,
    config: {
      model_type: 'lxmert',
      hidden_size: 64,
      num_attention_heads: 2,
      intermediate_size: 128,
      r_layers: 1,
      x_layers: 1,
      visual_feat_dim: 4,
      initializer_range: 0.05,
    },
    maxLength: 20,
    steps: 240,
    optimizer: { ...paper.optimizer, lr: 2e-3 },
    validateEvery: 120,
    checkpointEvery: 60,
  },
} satisfies Record<string, DisambiguationRecipe>;
