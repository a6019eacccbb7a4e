import { abs, add, cast, matmul, maximum, minimum, mul, type Runtime, sub, type Tensor } from '@deixis/runtime';
import type { Weights } from '../weights/weights.js';
import { drop, Embedding, type ForwardOptions, LayerNorm } from './basic.js';

export interface EmbeddingsConfig {
  vocabSize: number;
  hiddenSize: number;
  maxPositions: number;
  /** 0 for a model without token types. */
  typeVocabSize: number;
  layerNormEps: number;
  hiddenDropout: number;
  /** The rows that get no gradient. */
  padding?: { word?: number; position?: number; type?: number };
  /** Numbers real tokens on from the padding id, as RoBERTa does. */
  countFromPadding?: boolean;
}

/** Each is [batch, length]; the ids are `i32`. */
export interface TextInputs {
  inputIds: Tensor;
  attentionMask?: Tensor;
  tokenTypeIds?: Tensor;
  positionIds?: Tensor;
}

export function runtimeOf(inputs: TextInputs): Runtime {
  if (inputs?.inputIds?.shape?.length !== 2) throw new Error('inputIds must be a tensor of shape [batch, length].');
  return inputs.inputIds.runtime;
}

/** Word, position and token-type embeddings, summed and normalised. */
export class TextEmbeddings {
  readonly words: Embedding;
  private readonly positions: Embedding;
  private readonly types?: Embedding;
  private readonly norm: LayerNorm;
  /** The most tokens that have a position. */
  readonly maxLength: number;

  constructor(
    weights: Weights,
    readonly config: EmbeddingsConfig,
  ) {
    const { hiddenSize, padding = {} } = config;
    this.words = new Embedding(weights.at('word_embeddings'), config.vocabSize, hiddenSize, padding.word);
    this.positions = new Embedding(
      weights.at('position_embeddings'),
      config.maxPositions,
      hiddenSize,
      padding.position,
    );
    if (config.typeVocabSize > 0) {
      this.types = new Embedding(weights.at('token_type_embeddings'), config.typeVocabSize, hiddenSize, padding.type);
    }
    this.norm = new LayerNorm(weights.at('LayerNorm'), hiddenSize, config.layerNormEps);
    this.maxLength = config.maxPositions - (config.countFromPadding ? (padding.word ?? 0) + 1 : 0);
  }

  /** [B, T] → [B, T, H] */
  forward(inputs: TextInputs, options: ForwardOptions = {}): Tensor {
    const rt = runtimeOf(inputs);
    this.check(inputs);
    const { inputIds, tokenTypeIds, positionIds } = inputs;
    return rt.scope(() => {
      const placed = add(
        this.words.forward(inputIds),
        this.positions.forward(positionIds ?? this.defaultPositions(inputIds)),
      );
      const types = this.types?.forward(tokenTypeIds ?? rt.tensor(new Int32Array(inputIds.size), inputIds.shape));
      return drop(this.norm.forward(placed, types), this.config.hiddenDropout, options);
    });
  }

  private defaultPositions(inputIds: Tensor): Tensor {
    const rt = inputIds.runtime;
    const length = inputIds.shape[1];
    const range = Array.from({ length }, (_, index) => index);
    if (!this.config.countFromPadding) return rt.tensor(new Int32Array(range), [1, length]);

    // A running count of real tokens, as a product with a triangle of ones, so that no id is read back.
    const pad = this.config.padding?.word ?? 0;
    const isReal = minimum(abs(sub(cast(inputIds, 'f32'), pad)), 1);
    const triangle = minimum(maximum(sub(add(rt.tensor(range, [1, length]), 1), rt.tensor(range, [length, 1])), 0), 1);
    return cast(add(mul(matmul(isReal, triangle), isReal), pad), 'i32');
  }

  private check(inputs: TextInputs): void {
    const { shape } = inputs.inputIds;
    if (shape[1] === 0) throw new Error('inputIds has no tokens.');
    if (shape[1] > this.maxLength && !inputs.positionIds) {
      throw new Error(`inputIds has ${shape[1]} tokens, but this model takes at most ${this.maxLength}.`);
    }
    for (const name of ['inputIds', 'attentionMask', 'tokenTypeIds', 'positionIds'] as const) {
      const tensor = inputs[name];
      if (!tensor) continue;
      const sharedByBatch = name === 'positionIds' && String(tensor.shape) === `1,${shape[1]}`;
      if (String(tensor.shape) !== String(shape) && !sharedByBatch) {
        throw new Error(`${name} has shape [${tensor.shape?.join(', ')}], but inputIds has [${shape.join(', ')}].`);
      }
      if (name !== 'attentionMask' && tensor.dtype !== 'i32')
        throw new Error(`${name} must be i32: make it from an Int32Array.`);
    }
  }
}
