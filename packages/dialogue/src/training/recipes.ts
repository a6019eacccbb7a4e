import * as v from 'valibot';
import { amount, fraction, loopEntries, whole } from '../loop/settings.js';
import { architectureSchema } from '../resolver/config.js';

const dropout = v.pipe(amount, v.maxValue(0.6));

export const recipeSchema = v.object({
  ...loopEntries,
  /** An uncased BERT whose frozen embeddings and lowest layers start the language stream. Null starts from random weights. */
  encoder: v.nullable(v.string()),
  architecture: architectureSchema,
  batchSize: whole(1),
  /** The batches of a round are drawn together, then sorted by size. */
  batchesPerRound: whole(1),
  /** The shares of each kind of example. */
  mixture: v.object({
    gold: amount,
    weak: amount,
    empty: amount,
    candidates: amount,
    generated: amount,
  }),
  /** The share of SIMMC examples shown without descriptions. */
  undescribed: fraction,
  lossWeights: v.object({ unclear: amount, referent: amount, candidate: amount, fit: amount }),
  dropout,
  /** One dialogue in this many is kept for validation. */
  holdOut: v.object({ train: whole(2), dev: whole(2) }),
  /** The second stage, which trains the head for SIMMC's ambiguity label. */
  ambiguity: v.object({
    ...loopEntries,
    batchSize: whole(1),
    dropout,
    /** On the squared weights of its regressions. */
    penalties: v.object({ acts: amount, label: amount }),
  }),
});

export type Recipe = v.InferOutput<typeof recipeSchema>;

const shipped: Recipe = {
  encoder: 'sentence-transformers/all-MiniLM-L6-v2',
  architecture: {
    // On validation data, one or two of MiniLM's layers scored no better than its embeddings alone.
    encoder: { hiddenSize: 384, heads: 12, intermediateSize: 1536, layers: 0 },
    width: 96,
    heads: 3,
    textLayers: 1,
    objectLayers: 2,
    ngramBuckets: 65_536,
    thresholds: { referent: 0.4, candidate: 0.35 },
  },
  seed: 1,
  steps: 4000,
  batchSize: 24,
  batchesPerRound: 16,
  mixture: { gold: 3, weak: 3, empty: 1.2, candidates: 3, generated: 5.8 },
  undescribed: 0.1,
  lossWeights: { unclear: 1, referent: 1, candidate: 0.4, fit: 0.5 },
  accumulate: 1,
  optimizer: {
    kind: 'adamw',
    lr: 1.5e-3,
    weightDecay: 0.05,
    // With no clipping, which takes two fifths of a step's dispatches, the early gradients must be forgotten soon.
    betas: [0.9, 0.98],
    groups: [
      { match: 'bias|[Nn]orm', weightDecay: 0 },
      { match: '^encoder\\.', lr: 2e-4 },
    ],
  },
  schedule: { kind: 'linear', warmUp: 0.05 },
  dropout: 0.2,
  holdOut: { train: 24, dev: 8 },
  validateEvery: 1000,
  checkpointEvery: 200,
  ambiguity: {
    seed: 1,
    steps: 1100,
    batchSize: 48,
    accumulate: 1,
    optimizer: { kind: 'adamw', lr: 2e-3, weightDecay: 0.05, betas: [0.9, 0.98] },
    schedule: { kind: 'linear', warmUp: 0.05 },
    dropout: 0.2,
    penalties: { acts: 0.3, label: 12 },
    // The held-out turns are too few to choose a step by, so the last is kept.
    validateEvery: 1100,
    checkpointEvery: 200,
  },
};

/** A tiny model from random weights: it needs no download, and shows in seconds that training works. */
const quick: Recipe = {
  ...shipped,
  encoder: null,
  architecture: {
    ...shipped.architecture,
    encoder: { hiddenSize: 16, heads: 1, intermediateSize: 16, layers: 0 },
    width: 16,
    heads: 1,
    textLayers: 0,
    objectLayers: 1,
    ngramBuckets: 1024,
  },
  steps: 60,
  batchSize: 8,
  batchesPerRound: 4,
  optimizer: { ...shipped.optimizer, lr: 1e-2 },
  validateEvery: 60,
  checkpointEvery: 20,
  ambiguity: { ...shipped.ambiguity, steps: 10, batchSize: 8 },
};

export const resolverRecipes = { shipped, quick } as const;
