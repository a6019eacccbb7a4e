import { lengthBucket, type Runtime, replay, type Tensor } from '@deixis/runtime';
import type { ModelConfig } from '../architectures/config.js';
import type { Model } from '../architectures/model.js';
import { type ModelFiles, messageOf, type ReadOptions } from '../sources/files.js';
import { padBatch, type TextBatch } from '../tokenizer/batch.js';
import type { EncodeOptions, Encoding, TextInput, Tokenizer } from '../tokenizer/tokenizer.js';
import type { WeightOptions } from '../weights/checkpoint.js';

export interface CallOptions extends EncodeOptions {
  /** The most texts in a batch. Long texts go in smaller ones. */
  batchSize?: number;
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number }) => void;
}

/** One input gives one result, and an array gives an array in the same order. */
export interface Pipeline<Input, Result, Options = CallOptions> {
  (input: Input, options?: Options): Promise<Result>;
  (inputs: readonly Input[], options?: Options): Promise<Result[]>;
  readonly runtime: Runtime;
  readonly model: Model;
  readonly tokenizer: Tokenizer;
  /** Frees the model, and the runtime if the pipeline made it. */
  dispose(): void;
}

/** What a task is given to load its model with. */
export interface TaskContext {
  runtime: Runtime;
  files: ModelFiles;
  config: ModelConfig;
  tokenizer: Tokenizer;
  options: ReadOptions & WeightOptions;
  /** Stops calls in progress when the pipeline is disposed. */
  disposed: AbortSignal;
}

export interface Task<Input, Result, Options> {
  model: Model;
  run(inputs: readonly Input[], options: Options): Promise<Result[]>;
}

/** Bounds a batch's memory, and the time for which it holds the GPU. */
const BATCH_TOKENS = 4096;
const BATCH_TEXTS = 64;
/** About what one more batch costs, in tokens; a batch ends rather than take more padding than this. */
const PADDING_TOKENS = 128;

/** Groups texts, by their indices, into batches of similar length. Longest come first, so later ones reuse their memory. */
export function planBatches(lengths: readonly number[], batchSize = BATCH_TEXTS): number[][] {
  if (!(Number.isInteger(batchSize) && batchSize > 0))
    throw new Error(`batchSize must be a positive whole number, not ${batchSize}.`);
  const batches: number[][] = [];
  let padding = 0;
  for (const index of [...lengths.keys()].sort((a, b) => lengths[b] - lengths[a])) {
    const batch = batches.at(-1);
    const width = batch ? lengths[batch[0]] : 0;
    padding += width - lengths[index];
    if (batch && batch.length < batchSize && (batch.length + 1) * width <= BATCH_TOKENS && padding <= PADDING_TOKENS) {
      batch.push(index);
    } else {
      batches.push([index]);
      padding = 0;
    }
  }
  return batches;
}

/** Runs an encoder over texts in batches. It keeps no state between calls, so they may overlap. */
export class TextRunner {
  constructor(
    private readonly context: TaskContext,
    private readonly encoder: {
      embeddings: { maxLength: number; config: { vocabSize: number; typeVocabSize: number } };
    },
    /** The window, unless a call gives its own. */
    private readonly defaultLength = context.tokenizer.maxLength,
  ) {}

  /** `forward`, recorded once for each shape of batch, until the pipeline is disposed. */
  replayed(forward: (batch: TextBatch) => Tensor): (batch: TextBatch) => Tensor {
    const recorded = replay(this.context.runtime, forward);
    this.context.disposed.addEventListener('abort', recorded.dispose);
    return recorded;
  }

  /** Checks every text before any runs. */
  encode(inputs: readonly TextInput[], { maxLength, truncation }: EncodeOptions): Encoding[] {
    const { maxLength: positions, config } = this.encoder.embeddings;
    if (maxLength !== undefined && !(Number.isInteger(maxLength) && maxLength > 0 && maxLength <= positions)) {
      throw new Error(`maxLength must be a whole number from 1 to ${positions}, not ${maxLength}.`);
    }
    const window = { maxLength: maxLength ?? Math.min(this.defaultLength, positions), truncation };
    return Array.from(inputs, (input, index) => {
      try {
        const { ids, typeIds } = this.context.tokenizer.encode(input, window);
        const stray = ids.find((id) => id >= config.vocabSize);
        if (stray !== undefined)
          throw new Error(`The tokenizer gave id ${stray}, but the model has ${config.vocabSize} tokens.`);
        return { ids, typeIds: config.typeVocabSize > 1 ? typeIds : typeIds.fill(0) };
      } catch (error) {
        throw inputs.length > 1 ? new Error(`Text ${index + 1} of ${inputs.length}: ${messageOf(error)}`) : error;
      }
    });
  }

  /** Each text's row of what `compute` makes of its batch. */
  async run(
    encodings: readonly Encoding[],
    options: CallOptions,
    compute: (batch: TextBatch) => Tensor,
  ): Promise<Float32Array[]> {
    const { runtime, tokenizer, disposed } = this.context;
    const rows = new Array<Float32Array>(encodings.length);
    let done = 0;
    for (const indices of planBatches(
      encodings.map(({ ids }) => ids.length),
      options.batchSize,
    )) {
      disposed.throwIfAborted();
      options.signal?.throwIfAborted();
      const batch = indices.map((index) => encodings[index]);
      const length = Math.min(lengthBucket(batch[0].ids.length), this.encoder.embeddings.maxLength);
      const values = (await runtime.scope(() =>
        compute(padBatch(runtime, batch, tokenizer.padId, length)).read(),
      )) as Float32Array;
      const width = values.length / indices.length;
      for (const [row, index] of indices.entries()) rows[index] = values.slice(row * width, (row + 1) * width);
      done += indices.length;
      options.onProgress?.({ done, total: encodings.length });
    }
    options.signal?.throwIfAborted();
    return rows;
  }
}
