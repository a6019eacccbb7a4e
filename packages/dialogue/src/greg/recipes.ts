import * as v from 'valibot';
import { fraction, loopEntries, whole } from '../loop/settings.js';
import { setUps } from './text.js';

export const groundingRecipeSchema = v.strictObject({
  ...loopEntries,
  setUp: v.picklist(setUps),
  /** SIMMC's ambiguous turns and a published checkpoint, or generated turns and random weights. */
  data: v.picklist(['simmc', 'shapes']),
  /** The model's `config.json`. */
  config: v.looseObject({ model_type: v.picklist(['mdetr', 'uninext']) }),
  /** A hub name. Null makes a vocabulary of the training text's words. */
  tokenizer: v.nullable(v.string()),
  batchSize: whole(1),
  validationTurns: whole(1),
  augmentation: v.nullable(
    v.strictObject({
      shortestEdges: v.pipe(v.array(whole(1)), v.minLength(1)),
      /** The shares of examples that are cropped, and mirrored. */
      crop: fraction,
      flip: fraction,
      /** Whether to crop where the text has a word such as "second". */
      cropOrdinals: v.boolean(),
    }),
  ),
});

export type GroundingRecipe = v.InferOutput<typeof groundingRecipeSchema>;
type Common = Omit<GroundingRecipe, 'setUp'>;

const SIMMC_TURNS = { train: 4239, dev: 414 };
const shortestEdges = Array.from({ length: 11 }, (_, index) => 480 + 32 * index);

/** Pictures go through one at a time, as a batch of them at full size would not fit most devices. */
function paperRun(
  epochs: number,
  batch: number,
  dropAfter: number,
): Omit<Common, 'config' | 'tokenizer' | 'optimizer' | 'augmentation'> {
  const perEpoch = Math.ceil(SIMMC_TURNS.train / batch);
  return {
    data: 'simmc',
    seed: 1,
    steps: epochs * perEpoch,
    batchSize: 1,
    accumulate: batch,
    schedule: { kind: 'step', warmUp: 0, drops: [dropAfter / epochs], factor: 0.1 },
    validationTurns: SIMMC_TURNS.dev,
    validateEvery: perEpoch,
    checkpointEvery: perEpoch,
  };
}

const mdetr: Common = {
  ...paperRun(50, 8, 30),
  config: { model_type: 'mdetr' },
  tokenizer: 'FacebookAI/roberta-base',
  augmentation: { shortestEdges, crop: 0.5, flip: 0, cropOrdinals: true },
  average: 0.9998,
  optimizer: {
    kind: 'adamw',
    lr: 5e-5,
    weightDecay: 1e-4,
    maxGradNorm: 0.1,
    groups: [
      { match: '^backbone\\.', lr: 1e-5 },
      { match: 'text_encoder\\.', schedule: { kind: 'linear', warmUp: 0.01 } },
    ],
  },
};

const uninext: Common = {
  ...paperRun(20, 16, 12),
  config: { model_type: 'uninext' },
  tokenizer: 'google-bert/bert-base-uncased',
  augmentation: { shortestEdges, crop: 0.5, flip: 0.5, cropOrdinals: false },
  optimizer: {
    kind: 'adamw',
    lr: 1e-4,
    weightDecay: 0.05,
    maxGradNorm: 0.1,
    groups: [{ match: '\\.backbone\\.|sampling_offsets|^text_encoder\\.', lr: 1e-5 }],
  },
};

const shapesOptimizer: Common['optimizer'] = { kind: 'adamw', lr: 3e-3, betas: [0.9, 0.98], weightDecay: 1e-4 };

function onShapes(steps: number, config: Common['config']): Common {
  return {
    data: 'shapes',
    seed: 1,
    steps,
    batchSize: 32,
    accumulate: 1,
    optimizer: shapesOptimizer,
    schedule: { kind: 'cosine', warmUp: 0.05 },
    validationTurns: 256,
    validateEvery: 200,
    checkpointEvery: 200,
    tokenizer: null,
    augmentation: null,
    config: {
      num_attention_heads: 4,
      encoder_layers: 1,
      decoder_layers: 1,
      max_text_length: 32,
      dropout: 0,
      shortest_edge: 32,
      longest_edge: 32,
      initializer_range: 0.125,
      backbone_config: {
        layer_type: 'basic',
        embedding_size: 16,
        depths: [1, 1],
        hidden_sizes: [16, 48],
        frozen_stages: 0,
      },
      text_config: {
        model_type: 'bert',
        hidden_size: 32,
        num_hidden_layers: 1,
        num_attention_heads: 4,
        intermediate_size: 64,
        max_position_embeddings: 32,
        type_vocab_size: 0,
        hidden_dropout_prob: 0,
        attention_probs_dropout_prob: 0,
      },
      ...config,
    },
  };
}

const mdetrOnShapes: Common = {
  ...onShapes(1600, {
    model_type: 'mdetr',
    hidden_size: 64,
    num_attention_heads: 8,
    intermediate_size: 128,
    num_queries: 4,
    contrastive_size: 16,
    // The published 0.1 suits 100 queries. With 4, it makes a wrong box so cheap that the model ignores the text.
    eos_coefficient: 2,
  }),
  optimizer: { ...shapesOptimizer, lr: 2e-3, maxGradNorm: 1, groups: [{ match: '^(backbone|input_proj)', lr: 1e-3 }] },
};

const uninextOnShapes = onShapes(1000, {
  model_type: 'uninext',
  hidden_size: 32,
  intermediate_size: 64,
  num_queries: 8,
  num_feature_levels: 2,
  num_points: 2,
  num_groups: 4,
  num_denoising: 4,
  proposal_size: 0.3,
  fusion_size: 32,
  fusion_dropout: 0,
});

/** Each is modular, and has a twin whose name ends in `-end-to-end`. */
export const groundingRecipes: Readonly<Record<string, GroundingRecipe>> = Object.fromEntries(
  Object.entries({ uninext, mdetr, 'uninext-shapes': uninextOnShapes, 'mdetr-shapes': mdetrOnShapes }).flatMap(
    ([name, recipe]) => setUps.map((setUp) => [setUp === 'modular' ? name : `${name}-${setUp}`, { setUp, ...recipe }]),
  ),
);
