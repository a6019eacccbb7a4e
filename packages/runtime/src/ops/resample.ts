/** Pooling and upsampling, on maps [batch, height, width, channels]. */
import {
  type Pool2dProblem,
  pool2dBackwardKernel,
  pool2dKernel,
  upsampleBackwardKernel,
  upsampleKernel,
} from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkType, show } from './checks.js';
import { broadcastTo } from './layout.js';
import { mean } from './reductions.js';
import { checkOptions, mapOf, pairOf, type Size2d, windowGrid } from './windows.js';

export interface Pool2dOptions {
  kernelSize: Size2d;
  /** By default `kernelSize`. */
  stride?: Size2d;
  padding?: Size2d;
}

function pool2d(name: string, operation: Pool2dProblem['operation'], x: Tensor, options: Pool2dOptions): Tensor<'f32'> {
  const { runtime } = x;
  checkOptions(name, options, ['kernelSize', 'stride', 'padding']);
  const kernel = pairOf(name, 'kernelSize', options.kernelSize, 1);
  const stride = pairOf(name, 'stride', options.stride ?? kernel, 1);
  const padding = pairOf(name, 'padding', options.padding ?? 0, 0);
  if (padding.some((size, axis) => 2 * size > kernel[axis])) {
    throw new RangeError(`${name}: the padding ${show(padding)} is more than half the window ${show(kernel)}`);
  }
  const keepWinners = operation === 'max' && needsGradient(x);
  const problem = { ...mapOf(name, x), operation, kernel, stride, padding, keepWinners };

  return runtime.scope(() => {
    const out = runtime.empty([...windowGrid(name, problem), problem.channels]);
    const winners = keepWinners ? runtime.empty(out.shape) : undefined;
    runtime.launch(pool2dKernel, problem, { x, out, winners });
    return record(out, [x], [winners], (gradOut) => {
      const gradX = runtime.empty(x.shape);
      runtime.launch(pool2dBackwardKernel, problem, { gradOut, winners, gradX });
      return [gradX];
    });
  });
}

export function maxPool2d(x: Tensor, options: Pool2dOptions): Tensor<'f32'> {
  return pool2d('maxPool2d', 'max', x, options);
}

/** The padding counts as zeros. */
export function avgPool2d(x: Tensor, options: Pool2dOptions): Tensor<'f32'> {
  return pool2d('avgPool2d', 'mean', x, options);
}

/** Each channel's mean over each image: [batch, channels]. */
export function globalAvgPool2d(x: Tensor): Tensor<'f32'> {
  mapOf('globalAvgPool2d', x);
  return mean(x, { dim: [1, 2] });
}

export interface UpsampleOptions {
  size?: Size2d;
  /** Whole numbers, in place of `size`. */
  scaleFactor?: Size2d;
  /** Added to the result in the same kernel, as a feature pyramid adds its finer level. */
  residual?: Tensor;
}

/** As `torch.nn.functional.interpolate` with `mode="nearest"`. */
export function upsampleNearest(x: Tensor, options: UpsampleOptions): Tensor<'f32'> {
  const { runtime } = x;
  checkOptions('upsampleNearest', options, ['size', 'scaleFactor', 'residual']);
  const { size, scaleFactor } = options;
  const input = mapOf('upsampleNearest', x);
  checkType('upsampleNearest', 'f32', options.residual);
  if ((size === undefined) === (scaleFactor === undefined))
    throw new TypeError('upsampleNearest takes either size or scaleFactor');
  if (input.height * input.width === 0) throw new RangeError(`upsampleNearest: ${show(x.shape)} has no pixels`);
  const [down, across] = pairOf('upsampleNearest', 'scaleFactor', scaleFactor ?? 1, 1);
  const [outHeight, outWidth] =
    size === undefined ? [input.height * down, input.width * across] : pairOf('upsampleNearest', 'size', size, 1);

  return runtime.scope(() => {
    const out = runtime.empty([input.batch, outHeight, outWidth, input.channels]);
    const residual = options.residual && broadcastTo(options.residual, out.shape);
    const problem = { ...input, outHeight, outWidth, residual: !!residual };
    runtime.launch(upsampleKernel, problem, { x, residual, out });
    return record(out, [x, residual], [], (gradOut, needed) => {
      const gradX = needed[0] && runtime.empty(x.shape);
      if (gradX) runtime.launch(upsampleBackwardKernel, problem, { gradOut, gradX });
      return [gradX, gradOut];
    });
  });
}
