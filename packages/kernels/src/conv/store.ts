import { type Activation, wgslName } from '../elementwise/operations.js';

/** What is applied to a convolution's sums as they are stored: activation(sum · `scale` + `bias` + `residual`). */
export interface Conv2dStore {
  /** One for each filter, as is `bias`. With both, they are a frozen batch norm. */
  scale?: boolean;
  bias?: boolean;
  residual?: boolean;
  activation?: Activation;
}

/** What store.wgsl needs from its launch. */
export function storeOf({ scale = false, bias = false, residual = false, activation }: Conv2dStore): {
  options: { SCALE: boolean; BIAS: boolean; RESIDUAL: boolean; ACTIVATION: string };
  operands: { scale: boolean; bias: boolean; residual: boolean };
  relu: number;
} {
  const smooth = activation === 'relu' ? undefined : activation;
  return {
    options: { SCALE: scale, BIAS: bias, RESIDUAL: residual, ACTIVATION: wgslName(smooth ?? 'identity') },
    operands: { scale, bias, residual },
    relu: Number(activation === 'relu'),
  };
}
