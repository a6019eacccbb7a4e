import { lengthBucket, Tensor } from '@deixis/runtime';
import type { Model } from '../architectures/model.js';
import { type Box, clipBox, fromCentred, type Size, scaleBox, suppress } from '../images/geometry.js';
import type { ImageInput } from '../images/image.js';
import type { PreparedImage } from '../images/preprocess.js';
import { messageOf } from '../sources/files.js';
import { padBatch, type TextBatch } from '../tokenizer/batch.js';
import type { Encoding } from '../tokenizer/tokenizer.js';
import type { Detection, Grounder } from './detectors.js';
import { checkShare, checkTopK, type ImageCallOptions, ImageRunner } from './image-runner.js';
import { readTogether } from './read-detections.js';
import type { TaskContext } from './runner.js';

export interface QueryOptions extends ImageCallOptions {
  /** Cuts the end off a query that is longer than the model's window. Otherwise such a query is an error. */
  truncation?: boolean;
}

export interface GroundingOptions extends QueryOptions {
  /** Boxes must score above it; by default the model's own. */
  threshold?: number;
  /** Of two boxes for one query that overlap by more, the worse goes; 1 keeps all. By default the model's own. */
  iouThreshold?: number;
  /** The most boxes for each query. */
  topK?: number;
}

export interface Grounded extends Detection {
  /** The place of `label` among the queries. */
  query: number;
}

/** What the model made of a picture. It stays on the GPU, for any number of calls, until it is disposed. */
export interface EncodedImage extends Size {
  dispose(): void;
}

type Queries = string | readonly string[];

export interface Grounding {
  (image: ImageInput | EncodedImage, queries: Queries, options?: GroundingOptions): Promise<Grounded[]>;
  encode(image: ImageInput, options?: Pick<QueryOptions, 'signal'>): Promise<EncodedImage>;
  /** For each query, every box that the model predicts, and their scores. */
  scores(
    image: ImageInput | EncodedImage,
    queries: Queries,
    options?: QueryOptions,
  ): Promise<{ boxes: Box[][]; scores: Float32Array[] }>;
}

const BATCH_QUERIES = 128;

function tensorsIn(value: unknown): Tensor[] {
  if (value instanceof Tensor) return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(tensorsIn) : [];
}

class Encoded implements EncodedImage {
  readonly width: number;
  readonly height: number;
  disposed = false;

  constructor(
    readonly model: Grounder,
    readonly features: unknown,
    size: Size,
  ) {
    [this.width, this.height] = [size.width, size.height];
    for (const tensor of tensorsIn(features)) tensor.keep();
  }

  dispose(): void {
    this.disposed = true;
    for (const tensor of tensorsIn(this.features)) tensor.dispose();
  }
}

function listOf(queries: Queries): readonly string[] {
  const list = typeof queries === 'string' ? [queries] : queries;
  if (!Array.isArray(list) || list.some((query) => typeof query !== 'string'))
    throw new Error('The queries must be a string or an array of strings.');
  return [...list];
}

export async function zeroShotObjectDetection(context: TaskContext): Promise<{ model: Model; call: Grounding }> {
  const { runtime, tokenizer } = context;
  const runner = await ImageRunner.load<Grounder>(context, 'zero-shot-object-detection');
  const { model } = runner;
  const encodeImage = runner.replayed((image: PreparedImage) => model.encodeImage(image));
  const ground = runner.replayed((features: unknown, text: TextBatch) => model.ground(features, text));

  function tokenize(queries: readonly string[], { truncation }: QueryOptions): Encoding[] {
    return queries.map((query, index) => {
      try {
        const text = model.normalizeText?.(query) ?? query;
        if (!text.trim()) throw new Error('The text has no words.');
        return tokenizer.encode(text, { maxLength: model.maxTokens, truncation });
      } catch (cause) {
        throw queries.length > 1 ? new Error(`Query ${index + 1} of ${queries.length}: ${messageOf(cause)}`) : cause;
      }
    });
  }

  const encode = (image: ImageInput, options: ImageCallOptions = {}): Promise<Encoded> =>
    runner.prepare(image, options, (prepared) => new Encoded(model, encodeImage(prepared), prepared.original));

  async function scoreBatch(image: Encoded, batch: Encoding[]): Promise<{ boxes: Box[]; scores: Float32Array }[]> {
    if (image.disposed) throw new Error('This encoded image has been disposed.');
    if (image.model !== model) throw new Error('This image was encoded by another pipeline.');
    // Some grounders see the padding, so only those that take batches are padded.
    const longest = Math.max(...batch.map(({ ids }) => ids.length));
    const length = model.independentQueries ? Math.min(lengthBucket(longest), model.maxTokens) : longest;
    const { rows, reading } = runtime.scope(() => {
      const { boxes, scores } = ground(image.features, padBatch(runtime, batch, tokenizer.padId, length));
      return { rows: scores.shape[1], reading: readTogether([scores, boxes]) };
    });
    const read = await reading;
    const centred = read.subarray(batch.length * rows);
    const sets = Array.from({ length: centred.length / (4 * rows) }, (_, set) =>
      Array.from({ length: rows }, (_, row) => {
        const box = fromCentred(centred.subarray(4 * (set * rows + row)));
        return clipBox(scaleBox(box, image.width, image.height), image);
      }),
    );
    return batch.map((_, text) => ({
      boxes: sets[text] ?? sets[0],
      scores: read.slice(text * rows, (text + 1) * rows),
    }));
  }

  const scores: Grounding['scores'] = async (image, queries, options = {}) => {
    const encodings = tokenize(listOf(queries), options);
    const encoded = image instanceof Encoded ? image : await encode(image as ImageInput, options);
    try {
      const results = [];
      const step = model.independentQueries ? BATCH_QUERIES : 1;
      for (let start = 0; start < encodings.length; start += step) {
        runner.checkAlive(options);
        results.push(...(await scoreBatch(encoded, encodings.slice(start, start + step))));
        options.onProgress?.({ done: results.length, total: encodings.length });
      }
      options.signal?.throwIfAborted();
      return { boxes: results.map(({ boxes }) => boxes), scores: results.map(({ scores }) => scores) };
    } finally {
      if (encoded !== image) encoded.dispose();
    }
  };

  async function find(
    image: ImageInput | EncodedImage,
    queries: Queries,
    options: GroundingOptions = {},
  ): Promise<Grounded[]> {
    const { threshold = model.threshold, iouThreshold = model.iouThreshold ?? 1, topK } = options;
    checkShare('threshold', threshold);
    checkShare('iouThreshold', iouThreshold);
    checkTopK(topK);
    const labels = listOf(queries);
    const all = await scores(image, labels, options);
    const found = labels.flatMap((label, query) => {
      const passing = all.boxes[query].flatMap((box, row) => {
        const score = all.scores[query][row];
        return score > threshold ? [{ label, query, score, box: [...box] as Box }] : [];
      });
      return suppress(passing, iouThreshold, topK);
    });
    return found.sort((a, b) => b.score - a.score);
  }

  return { model, call: Object.assign(find, { encode, scores }) };
}
