import {
  layerNormBackwardKernel,
  layerNormKernel,
  sizeOf,
  softmaxBackwardKernel,
  softmaxKernel,
} from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkOperandShape, checkType, resolveDim } from './checks.js';
import { broadcastTo, transpose } from './layout.js';
import { reduceTo } from './primitives.js';

export interface LayerNormOptions {
  weight?: Tensor;
  bias?: Tensor;
  eps?: number;
  /** Added to `x` first, in the same kernel. */
  residual?: Tensor;
}

export function rowsOf(operation: string, { shape }: Tensor): { rows: number; columns: number } {
  return { rows: sizeOf(shape.slice(0, -1)), columns: shape[resolveDim(operation, -1, shape.length)] };
}

/** Normalises over the last dimension. */
export function layerNorm(x: Tensor, options: LayerNormOptions = {}): Tensor<'f32'> {
  const { runtime } = x;
  const { weight, bias, eps = 1e-5 } = options;
  checkType('layerNorm', 'f32', x, weight, bias, options.residual);
  const { rows, columns } = rowsOf('layerNorm', x);
  checkOperandShape('layerNorm', 'weight', weight, [columns]);
  checkOperandShape('layerNorm', 'bias', bias, [columns]);

  return runtime.scope(() => {
    const residual = options.residual && broadcastTo(options.residual, x.shape);
    const keepStatistics = needsGradient(x, residual, weight);
    const [normalized, inverseStd] = keepStatistics ? [runtime.empty(x.shape), runtime.empty([rows])] : [];
    const out = runtime.empty(x.shape);
    const problem = { rows, columns, eps, weight: !!weight, bias: !!bias, residual: !!residual, keepStatistics };
    runtime.launch(layerNormKernel, problem, { x, residual, weight, bias, out, normalized, inverseStd });

    return record(out, [x, residual, weight, bias], [normalized, inverseStd, weight], (gradOut, needed) => {
      const gradX = (needed[0] || needed[1]) && runtime.empty(x.shape);
      if (gradX) runtime.launch(layerNormBackwardKernel, problem, { gradOut, normalized, inverseStd, weight, gradX });
      const gradWeight = needed[2] && reduceTo(gradOut, [columns], { factor: normalized });
      return [gradX, gradX, gradWeight, needed[3] && reduceTo(gradOut, [columns])];
    });
  });
}

function softmaxAlong(x: Tensor, dim: number, log: boolean): Tensor<'f32'> {
  const { runtime } = x;
  checkType('softmax', 'f32', x);
  if (resolveDim('softmax', dim, x.shape.length) !== x.shape.length - 1) {
    return runtime.scope(() => transpose(softmaxAlong(transpose(x, dim, -1), -1, log), dim, -1));
  }
  const problem = { ...rowsOf('softmax', x), log };
  const out = runtime.empty(x.shape);
  runtime.launch(softmaxKernel, problem, { x, out });
  return record(out, [x], [out], (gradOut) => {
    const gradX = runtime.empty(x.shape);
    runtime.launch(softmaxBackwardKernel, problem, { out, gradOut, gradX });
    return [gradX];
  });
}

export function softmax(x: Tensor, options: { dim?: number } = {}): Tensor<'f32'> {
  if (typeof options !== 'object') throw new TypeError('softmax takes its dimension as { dim }');
  return softmaxAlong(x, options.dim ?? -1, false);
}

export function logSoftmax(x: Tensor, options: { dim?: number } = {}): Tensor<'f32'> {
  if (typeof options !== 'object') throw new TypeError('logSoftmax takes its dimension as { dim }');
  return softmaxAlong(x, options.dim ?? -1, true);
}
