import type { Pausing, Tensor } from '@deixis/runtime';
import { fraction, type ModelConfig } from '../architectures/config.js';
import { Model } from '../architectures/model.js';
import type { Centred, Size } from '../images/geometry.js';
import type { EdgeResize, Preprocessing } from '../images/preprocess.js';
import { drop, type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import type { Grounder, GrounderOutputs } from '../pipelines/detectors.js';
import type { Weights } from '../weights/weights.js';

export type GrounderPreprocessing = Preprocessing & { resize: Required<EdgeResize> };

export interface ImageBatch {
  /** [B, H, W, 3] */
  pixelValues: Tensor;
  /** The part of each picture that is not padding; by default all. */
  sizes?: readonly Size[];
}

/** Both are [B, T]. */
export interface GroundingText {
  inputIds: Tensor;
  attentionMask: Tensor;
}

export type GroundingInputs = ImageBatch & GroundingText;

/** A box that the text means. */
export interface GroundingTarget {
  /** As shares of the unpadded picture. */
  box: Centred;
  /** The places of the tokens that name it. Only MDETR needs them. */
  tokens?: readonly number[];
}

/** For each sample of a batch. */
export type GroundingTargets = readonly (readonly GroundingTarget[])[];

export interface LossOptions extends ForwardOptions {
  /** Draws from 0 to below 1, for UNINEXT's noised boxes. */
  uniform?: () => number;
}

/** A model that finds every box that a text means, and can be fine-tuned to. */
export abstract class TrainableGrounder<Features = unknown>
  extends Model<GroundingInputs, GrounderOutputs>
  implements Grounder<Features>
{
  readonly threshold: number;
  abstract readonly iouThreshold: number | undefined;
  abstract readonly preprocessing: GrounderPreprocessing;
  abstract readonly maxTokens: number;
  /** The longest text to train on, with its special tokens. */
  abstract readonly maxTrainingTokens: number;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    this.threshold = fraction(config, 'threshold', 0.5);
  }

  normalizeText(text: string): string {
    return text;
  }

  abstract encodeImage(images: ImageBatch): Features;

  abstract ground(features: Features, text: GroundingText, options?: ForwardOptions): GrounderOutputs;

  /** The weighted terms, whose sum is the loss. Matching reads back once, so run it in `valueAndGradAsync`. */
  abstract losses(
    inputs: GroundingInputs,
    targets: GroundingTargets,
    options?: LossOptions,
  ): Pausing<Record<string, Tensor>>;

  forward(inputs: GroundingInputs, options: ForwardOptions = {}): GrounderOutputs {
    checkBatch(inputs);
    return inputs.pixelValues.runtime.scope(() => this.ground(this.encodeImage(inputs), inputs, options));
  }
}

export function checkBatch(inputs: GroundingInputs, targets?: GroundingTargets): void {
  const { pixelValues, inputIds, attentionMask, sizes } = inputs;
  if (pixelValues?.shape?.length !== 4 || !inputIds || !attentionMask) {
    throw new TypeError('A grounder takes pixelValues [batch, height, width, 3], inputIds and attentionMask.');
  }
  const [batch, height, width] = pixelValues.shape;
  const counts = { texts: inputIds.shape[0], sizes: sizes?.length, 'lists of targets': targets?.length };
  for (const [name, length = batch] of Object.entries(counts)) {
    if (length !== batch) throw new RangeError(`There are ${batch} pictures, but ${length} ${name}.`);
  }
  if (sizes?.some((size) => !(size.width >= 1 && size.width <= width && size.height >= 1 && size.height <= height))) {
    throw new RangeError(`Each of the sizes must lie within the padded ${width}×${height}.`);
  }
  if (targets?.flat().some(({ box }) => !(box.every(Number.isFinite) && box[2] > 0 && box[3] > 0))) {
    throw new RangeError('Each target box needs a finite centre, and a width and height above 0.');
  }
}

/** Brings text features to the transformer's width. */
export class Resizer {
  private readonly fc: Linear;
  private readonly norm: LayerNorm;

  constructor(
    weights: Weights,
    from: number,
    to: number,
    private readonly dropout: number,
  ) {
    this.fc = new Linear(weights.at('fc'), from, to);
    this.norm = new LayerNorm(weights.at('layer_norm'), to, 1e-12);
  }

  forward(x: Tensor, options: ForwardOptions): Tensor {
    return x.runtime.scope(() => drop(this.norm.forward(this.fc.forward(x)), this.dropout, options));
  }
}
