import type { Runtime, Tensor } from '@deixis/runtime';

export interface CacheSize {
  layers: number;
  batch: number;
  /** The most tokens that it can hold for each sequence. */
  capacity: number;
  /** Heads × head size. */
  width: number;
}

/** The keys and values of the tokens that a decoder has seen. It is allocated once, and no scope frees it. */
export class KeyValueCache {
  /** One [batch, capacity, 2 × width] for each layer: a position's keys, then its values. */
  readonly layers: readonly Tensor[];
  private filled = 0;

  constructor(
    runtime: Runtime,
    readonly size: CacheSize,
  ) {
    const shape = [size.batch, size.capacity, 2 * size.width];
    this.layers = runtime.scope(() => Array.from({ length: size.layers }, () => runtime.empty(shape)));
    for (const layer of this.layers) layer.keep();
  }

  /** How many tokens it holds for each sequence. */
  get length(): number {
    return this.filled;
  }

  /** Forgets all but the first `length` tokens. */
  truncate(length: number): void {
    if (!(Number.isInteger(length) && length >= 0 && length <= this.filled)) {
      throw new RangeError(`The cache holds ${this.filled} tokens, so it cannot be cut to ${length}.`);
    }
    this.filled = length;
  }

  /** For a model: runs `write`, which fills the next `tokens` positions of every layer. They count only if it returns. */
  extend<Result>(tokens: number, write: () => Result): Result {
    const { capacity } = this.size;
    if (this.filled + tokens > capacity) {
      throw new RangeError(
        `The cache holds ${this.filled} of at most ${capacity} tokens, so ${tokens} more do not fit.`,
      );
    }
    const result = write();
    this.filled += tokens;
    return result;
  }

  dispose(): void {
    for (const layer of this.layers) layer.dispose();
  }
}
