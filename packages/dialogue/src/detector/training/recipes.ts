import * as v from 'valibot';
import { amount, fraction, loopEntries, whole } from '../../loop/settings.js';

const shared = {
  ...loopEntries,
  /** A checkpoint to start from, or null for random weights. */
  start: v.nullable(v.string()),
  /** Settings for the model's `config.json`. */
  model: v.record(v.string(), v.unknown()),
  /** The share of the source images that is kept for validation. */
  heldOut: fraction,
  /** The scenes in a batch, and in validation. */
  batchSize: whole(1),
  validationScenes: whole(1),
  /** Crops are pasted into squares of this side, at about this many times their size. */
  collage: v.strictObject({ side: v.pipe(whole(16), v.maxValue(2048)), scale: v.pipe(amount, v.gtValue(0)) }),
};

const cropRecipe = v.strictObject({
  ...shared,
  architecture: v.literal('crop-rcnn'),
  /** Of each box: itself, its mirror image, then random parts of both. */
  views: whole(1),
  cropBatchSize: whole(1),
  /** The squares of the collages' side, pasted or cut from scenes, on which it learns to propose. */
  windows: whole(1),
});

const fasterRecipe = v.strictObject({
  ...shared,
  architecture: v.literal('faster-rcnn'),
  /** Each batch is resized to one of these. */
  shortestEdges: v.pipe(v.array(whole(1)), v.nonEmpty()),
});

export const detectorRecipeSchema = v.variant('architecture', [cropRecipe, fasterRecipe]);

export type CropRecipe = v.InferOutput<typeof cropRecipe>;
export type FasterRecipe = v.InferOutput<typeof fasterRecipe>;
export type DetectorRecipe = CropRecipe | FasterRecipe;

const shipped: CropRecipe = {
  architecture: 'crop-rcnn',
  start: 'timm/resnet18.a1_in1k',
  model: {},
  seed: 1,
  heldOut: 0.1,
  views: 6,
  windows: 800,
  // SIMMC's scenes are about 1,000 pixels high, and boxes are proposed at a height of 400.
  collage: { side: 256, scale: 0.4 },
  steps: 1200,
  accumulate: 1,
  batchSize: 8,
  cropBatchSize: 128,
  optimizer: {
    kind: 'adamw',
    lr: 2e-3,
    weightDecay: 0.1,
    groups: [{ match: '^classifier\\.', lr: 1e-3, weightDecay: 1 }],
  },
  schedule: { kind: 'linear', warmUp: 0.03 },
  validationScenes: 48,
  validateEvery: 200,
  checkpointEvery: 200,
};

/** Chiyah-Garcia et al.'s settings, from Detectron2's COCO weights. */
const paper: FasterRecipe = {
  architecture: 'faster-rcnn',
  start:
    'https://dl.fbaipublicfiles.com/detectron2/COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x/137849600/model_final_f10217.pkl',
  model: {},
  seed: 1,
  heldOut: 0.05,
  shortestEdges: [640, 672, 704, 736, 768, 800],
  collage: { side: 1000, scale: 1 },
  steps: 3000,
  accumulate: 4,
  batchSize: 1,
  optimizer: {
    kind: 'sgd',
    lr: 0.0045,
    momentum: 0.9,
    weightDecay: 1e-4,
    groups: [{ match: '\\.(stem|res2|norm)\\.', lr: 0 }],
  },
  schedule: {
    kind: 'step',
    warmUp: 500 / 3000,
    warmUpFrom: 0.001,
    drops: [1000, 1500, 2000, 2500].map((step) => step / 3000),
    factor: 0.05,
  },
  validationScenes: 50,
  validateEvery: 500,
  checkpointEvery: 100,
};

/** A tiny random backbone, to try the machinery. */
const quick: CropRecipe = {
  ...shipped,
  start: null,
  model: {
    stem_width: 8,
    depths: [1, 1],
    widths: [8, 16],
    crop_size: 8,
    proposal_channels: 16,
    anchor_sizes: [12, 24],
    aspect_ratios: [0.5, 1, 2],
    detections: 8,
    shortest_edge: 128,
    longest_edge: 256,
  },
  views: 2,
  windows: 32,
  collage: { side: 64, scale: 0.1 },
  steps: 40,
  cropBatchSize: 32,
  optimizer: { kind: 'adamw', lr: 1e-2, weightDecay: 0.1 },
  validationScenes: 8,
  validateEvery: 20,
  checkpointEvery: 20,
};

export const detectorRecipes = { shipped, paper, quick } as const;
