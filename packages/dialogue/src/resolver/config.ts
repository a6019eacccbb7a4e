import * as v from 'valibot';

export const FORMAT = 'deixis-resolver';
/** Covers the files' layout and the meaning of every feature: changing either needs a new version. */
export const VERSION = 1;

const count = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(1 << 20));
const size = v.pipe(count, v.minValue(1));
const depth = v.pipe(count, v.maxValue(48));
const probability = v.pipe(v.number(), v.minValue(0), v.maxValue(1));

export const architectureSchema = v.object({
  /** The pretrained encoder's lowest layers. */
  encoder: v.object({ hiddenSize: size, heads: size, intermediateSize: size, layers: depth }),
  width: size,
  heads: size,
  textLayers: depth,
  objectLayers: depth,
  ngramBuckets: size,
  /** Above these, `evaluate` selects an object. F1 peaks near half its own value, so below one half. */
  thresholds: v.object({ referent: probability, candidate: probability }),
});

export const configSchema = v.object({
  format: v.literal(FORMAT, 'this is not a resolver'),
  version: v.literal(VERSION, (issue) => `this Deixis reads version ${VERSION}, not ${issue.received}`),
  ...architectureSchema.entries,
});

export type Architecture = v.InferOutput<typeof architectureSchema>;
