import { select, type Tensor } from '@deixis/runtime';
import type { Weights } from '../weights/weights.js';
import { type Activation, Linear } from './basic.js';

/** Sums a sequence up by a dense layer over its first token. */
export class Pooler {
  private readonly dense: Linear;

  constructor(
    weights: Weights,
    size: number,
    private readonly activation: Activation = 'tanh',
  ) {
    this.dense = new Linear(weights, size, size);
  }

  /** Leaves the pooler out where the checkpoint does, rather than make up its weights. */
  static optional(weights: Weights, size: number): Pooler | undefined {
    return weights.has('weight') ? new Pooler(weights, size) : undefined;
  }

  /** [B, T, H] → [B, H] */
  forward(hidden: Tensor): Tensor {
    return hidden.runtime.scope(() => this.dense.forward(select(hidden, 1, 0), { activation: this.activation }));
  }
}
