import { replay } from '@deixis/runtime';
import type { Model } from '../architectures/model.js';
import { type ImageInput, loadImage } from '../images/image.js';
import { type PreparedImage, type Preprocessing, preprocess } from '../images/preprocess.js';
import { readPreprocessing } from '../images/preprocessor-config.js';
import { type Head, loadModel } from '../load-model.js';
import { alsoUntil, messageOf } from '../sources/files.js';
import type { CallOptions, TaskContext } from './runner.js';

export type ImageContext = Omit<TaskContext, 'tokenizer'>;

export type ImageCallOptions = Pick<CallOptions, 'signal' | 'onProgress'>;

export function checkShare(name: string, value: number | undefined): void {
  if (value !== undefined && !(typeof value === 'number' && value >= 0 && value <= 1))
    throw new Error(`${name} must be a number from 0 to 1, not ${value}.`);
}

export function checkTopK(topK: number | undefined): void {
  if (topK !== undefined && !(topK > 0 && (Number.isInteger(topK) || topK === Number.POSITIVE_INFINITY)))
    throw new Error(`topK must be a positive whole number, not ${topK}.`);
}

/** Takes images to a model's input. It keeps no state between calls, so they may overlap. */
export class ImageRunner<M> {
  private constructor(
    private readonly context: ImageContext,
    readonly model: M & Model,
    private readonly preprocessing: Preprocessing,
  ) {}

  static async load<M extends object>(context: ImageContext, head: Head): Promise<ImageRunner<M>> {
    const { runtime, files, options } = context;
    const model = await loadModel<M & Model & { preprocessing?: Preprocessing }>(runtime, files, { ...options, head });
    try {
      return new ImageRunner<M>(context, model, model.preprocessing ?? (await readPreprocessing(files, options)));
    } catch (error) {
      model.dispose();
      throw error;
    }
  }

  /** `fn`, recorded once for each shape of its arguments, until the pipeline is disposed. */
  replayed<Args extends unknown[], Result>(fn: (...args: Args) => Result): (...args: Args) => Result {
    const recorded = replay(this.context.runtime, fn);
    this.context.disposed.addEventListener('abort', recorded.dispose);
    return recorded;
  }

  checkAlive({ signal }: ImageCallOptions): void {
    this.context.disposed.throwIfAborted();
    signal?.throwIfAborted();
  }

  /** Calls `use` inside a scope. */
  async prepare<Result>(
    image: ImageInput,
    options: ImageCallOptions,
    use: (image: PreparedImage) => Result,
  ): Promise<Awaited<Result>> {
    const { runtime, disposed } = this.context;
    this.checkAlive(options);
    const picture = await loadImage(runtime, image, alsoUntil({ signal: options.signal }, disposed));
    try {
      this.checkAlive(options);
      return await runtime.scope(() => use(preprocess(picture, this.preprocessing)));
    } finally {
      picture.dispose();
    }
  }

  /** Pictures differ in size, so each runs alone. The next is decoded while the GPU works on this one. */
  async run<Result>(
    images: readonly ImageInput[],
    options: ImageCallOptions,
    compute: (image: PreparedImage) => Promise<Result>,
  ): Promise<Result[]> {
    const start = (index: number): Promise<Result> => {
      const result = this.prepare(images[index], options, compute).catch((cause) => {
        this.checkAlive(options);
        throw images.length > 1
          ? new Error(`Image ${index + 1} of ${images.length}: ${messageOf(cause)}`, { cause })
          : cause;
      });
      // If the image before it fails, nobody waits for this one.
      result.catch(() => {});
      return result;
    };
    const results: Result[] = [];
    for (let current = images.length > 0 && start(0); current; ) {
      const next = results.length + 1 < images.length && start(results.length + 1);
      results.push(await current);
      options.onProgress?.({ done: results.length, total: images.length });
      current = next;
    }
    options.signal?.throwIfAborted();
    return results;
  }
}
