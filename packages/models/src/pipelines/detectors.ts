/** What a model must offer for the detection pipelines to run it. Each method is synchronous, and can be replayed. */
import type { Tensor } from '@deixis/runtime';
import type { Box } from '../images/geometry.js';
import type { PreparedImage, Preprocessing } from '../images/preprocess.js';
import type { TextBatch } from '../tokenizer/batch.js';

export interface Detection {
  label: string;
  score: number;
  /** In the picture's pixels. */
  box: Box;
}

interface BoxFinder {
  /** The score that a box must pass, unless a call gives its own. */
  readonly threshold: number;
  /** By default, what the checkpoint's `preprocessor_config.json` says. */
  readonly preprocessing?: Preprocessing;
}

export interface DetectorOutputs {
  /** [N, 4]: corners, in the pixels of the resized picture. */
  boxes: Tensor;
  /** [N] */
  scores: Tensor;
  /** `i32` [N] */
  classes: Tensor;
  /** `i32`: how many rows are not padding; by default all. */
  count?: Tensor;
}

export interface ObjectDetector extends BoxFinder {
  readonly labels: readonly string[];
  detect(image: PreparedImage): DetectorOutputs;
}

export interface GrounderOutputs {
  /** [texts, N, 4], or [1, N, 4] for all the texts: centres and sizes, as shares of the picture. */
  boxes: Tensor;
  /** [texts, N] */
  scores: Tensor;
}

export interface Grounder<Features = unknown> extends BoxFinder {
  /** For non-maximum suppression; by default there is none. */
  readonly iouThreshold?: number;
  /** The longest text, with its special tokens. */
  readonly maxTokens: number;
  /** Set if `ground` takes many texts at once. Otherwise it is given one at a time. */
  readonly independentQueries?: boolean;
  normalizeText?(text: string): string;
  /** All the work that does not depend on the text, as tensors and numbers in arrays and plain objects. */
  encodeImage(image: PreparedImage): Features;
  ground(features: Features, text: TextBatch): GrounderOutputs;
}
