import { add, conv2d, detach, div, groupNorm, mul, permute, sqrt, sub, type Tensor } from '@deixis/runtime';
import type { Weights } from '../weights/weights.js';
import type { Activation } from './basic.js';

const BATCH_NORM_EPS = 1e-5;

export interface Conv2dSettings {
  stride?: number;
  padding?: number;
  dilation?: number;
  /** By default there is one, unless there is a `norm`, which has its own. */
  bias?: boolean;
  /** Where to find the frozen batch norm that follows the convolution. */
  norm?: Weights;
  /** The weight of a random `norm`. */
  gain?: number;
  /** The layer's parameters get no gradient. */
  frozen?: boolean;
  /** Of a random weight. The default keeps the variance through a ReLU (He et al., 2015). */
  std?: number;
}

/** Only a square weight whose shape then tells its layout is reordered, so a saved one needs no marker. */
function isChannelsLast({ shape }: Pick<Tensor, 'shape'>): boolean {
  return shape.length === 4 && shape[1] > 1 && shape[1] === shape[2] && shape[2] !== shape[3];
}

/**
 * A frozen batch norm as [scale, bias]. The convolution applies them at its store rather than in its weight, so that
 * training takes the same steps as in PyTorch.
 */
function frozenBatchNorm(weights: Weights, channels: number, gain = 1): Tensor[] {
  const weight = weights.get('weight', [channels], { mean: gain, std: 0 });
  const bias = weights.get('bias', [channels], 'zeros');
  const mean = weights.get('running_mean', [channels], 'zeros');
  const variance = weights.get('running_var', [channels], 'ones');
  return weights.derived(() => {
    const scale = div(weight, sqrt(add(variance, BATCH_NORM_EPS)));
    return [scale, sub(bias, mul(mean, scale))];
  });
}

/** On maps [B, H, W, C]. */
export class Conv2d {
  readonly weight: Tensor;
  readonly bias?: Tensor;
  private readonly scale?: Tensor;

  constructor(
    weights: Weights,
    inChannels: number,
    outChannels: number,
    kernelSize: number,
    private readonly settings: Conv2dSettings = {},
  ) {
    const { norm, gain, bias = !norm, std = Math.sqrt(2 / (inChannels * kernelSize ** 2)) } = settings;
    if (norm && bias) throw new Error('A convolution with a batch norm has no bias of its own.');
    const reorder = isChannelsLast({ shape: [outChannels, kernelSize, kernelSize, inChannels] });
    const shape = [outChannels, inChannels, kernelSize, kernelSize];
    this.weight = weights.take({ name: 'weight', shape, init: { std }, ...(reorder && { channelsLast: true }) });
    if (bias) this.bias = weights.get('bias', [outChannels], 'zeros');
    if (norm) [this.scale, this.bias] = frozenBatchNorm(norm, outChannels, gain);
  }

  /** `activation(norm(conv(x)) + residual)`, in one kernel. */
  forward(x: Tensor, fused: { activation?: Activation; residual?: Tensor } = {}): Tensor {
    const { stride, padding, dilation, frozen } = this.settings;
    const weightLayout = isChannelsLast(this.weight) ? 'ohwi' : 'oihw';
    return x.runtime.scope(() => {
      const [weight, bias] = frozen ? [detach(this.weight), this.bias && detach(this.bias)] : [this.weight, this.bias];
      return conv2d(x, weight, { weightLayout, stride, padding, dilation, scale: this.scale, bias, ...fused });
    });
  }
}

/** A model's parameters or their gradients, as new tensors with each convolution's weight as [out, in, height, width]. */
export function inTorchLayout(tensors: ReadonlyMap<string, Tensor>): Map<string, Tensor> {
  return new Map(
    [...tensors].map(([name, tensor]) => [
      name,
      isChannelsLast(tensor) ? permute(tensor, [0, 3, 1, 2]) : detach(tensor),
    ]),
  );
}

/** On [B, ..., C]. */
export class GroupNorm {
  readonly weight: Tensor;
  readonly bias: Tensor;

  constructor(
    weights: Weights,
    readonly numGroups: number,
    channels: number,
    readonly eps = 1e-5,
  ) {
    this.weight = weights.get('weight', [channels], 'ones');
    this.bias = weights.get('bias', [channels], 'zeros');
  }

  forward(x: Tensor): Tensor {
    return groupNorm(x, { numGroups: this.numGroups, weight: this.weight, bias: this.bias, eps: this.eps });
  }
}
