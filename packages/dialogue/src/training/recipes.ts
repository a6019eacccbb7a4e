import * as v from 'valibot';
import { architectureSchema } from '../resolver/config.js';

const whole = (least: number): v.GenericSchema<number> => v.pipe(v.number(), v.integer(), v.minValue(least));
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const fraction = v.pipe(amount, v.maxValue(1));

export const recipeSchema = v.object({
  /** An uncased BERT whose embeddings and lowest layers start the language stream. Null starts from random weights. */
  encoder: v.nullable(v.string()),
  architecture: architectureSchema,
  seed: whole(0),
  steps: whole(1),
  batchSize: whole(1),
  /** The batches of a round are drawn together, then sorted by size. */
  batchesPerRound: whole(1),
  /** The shares of each kind of example. */
  mixture: v.object({
    gold: amount,
    weak: amount,
    empty: amount,
    ambiguity: amount,
    candidates: amount,
    generated: amount,
  }),
  /** The share of SIMMC examples shown without descriptions. */
  undescribed: fraction,
  lossWeights: v.object({ ambiguous: amount, unclear: amount, referent: amount, candidate: amount, fit: amount }),
  /** Peak rates, reached after `warmUp` of the steps and falling to zero at the end. Embeddings stay frozen. */
  learningRates: v.object({ encoder: amount, ngrams: amount, rest: amount }),
  warmUp: fraction,
  weightDecay: amount,
  dropout: fraction,
  /** One dialogue in this many is kept for validation. */
  holdOut: v.object({ train: whole(2), dev: whole(2) }),
  validateEvery: whole(1),
  checkpointEvery: whole(1),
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
  steps: 6000,
  batchSize: 16,
  batchesPerRound: 16,
  mixture: { gold: 3, weak: 3, empty: 1.5, ambiguity: 3.5, candidates: 3.5, generated: 4.5 },
  undescribed: 0.05,
  lossWeights: { ambiguous: 2, unclear: 1, referent: 1, candidate: 0.4, fit: 0.5 },
  learningRates: { encoder: 2e-4, ngrams: 1e-2, rest: 1.5e-3 },
  warmUp: 0.05,
  weightDecay: 0.05,
  dropout: 0.2,
  holdOut: { train: 24, dev: 8 },
  validateEvery: 1000,
  checkpointEvery: 100,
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
  learningRates: { ...shipped.learningRates, rest: 1e-2 },
  validateEvery: 60,
  checkpointEvery: 20,
};

export const resolverRecipes = { shipped, quick } as const;
