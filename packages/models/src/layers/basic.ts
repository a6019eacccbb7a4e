import { type Activation, dropout, embedding, layerNorm, linear, type Tensor } from '@deixis/runtime';
import type { Weights } from '../weights/weights.js';

export type { Activation };

export interface ForwardOptions {
  /** Turns dropout on. */
  training?: boolean;
}

/** Dropout that costs no dispatch when it is off. */
export function drop(x: Tensor, p: number, { training = false }: ForwardOptions): Tensor {
  return training && p > 0 ? dropout(x, { p }) : x;
}

export class Linear {
  readonly weight: Tensor;
  readonly bias?: Tensor;

  constructor(
    weights: Weights,
    inFeatures: number,
    outFeatures: number,
    options: { bias?: boolean; std?: number } = {},
  ) {
    const { bias = true, std } = options;
    this.weight = weights.get('weight', [outFeatures, inFeatures], std === undefined ? 'normal' : { std });
    if (bias) this.bias = weights.get('bias', [outFeatures], 'zeros');
  }

  /** `activation(x·Wᵀ + b) + residual`, in one kernel. */
  forward(x: Tensor, fused: { activation?: Activation; residual?: Tensor } = {}): Tensor {
    return linear(x, this.weight, { bias: this.bias, ...fused });
  }
}

export class LayerNorm {
  readonly weight: Tensor;
  readonly bias: Tensor;

  constructor(
    weights: Weights,
    size: number,
    readonly eps = 1e-12,
  ) {
    this.weight = weights.get('weight', [size], 'ones');
    this.bias = weights.get('bias', [size], 'zeros');
  }

  /** Normalises `x + residual`, in one kernel. */
  forward(x: Tensor, residual?: Tensor): Tensor {
    return layerNorm(x, { weight: this.weight, bias: this.bias, eps: this.eps, residual });
  }
}

export class Embedding {
  readonly weight: Tensor;

  constructor(
    weights: Weights,
    count: number,
    size: number,
    readonly paddingIdx?: number,
  ) {
    this.weight = weights.get('weight', [count, size]);
  }

  forward(ids: Tensor): Tensor {
    return embedding(ids, this.weight, { paddingIdx: this.paddingIdx });
  }
}
