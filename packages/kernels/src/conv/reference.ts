import { forEachTap, mapSize } from '../common/windows/reference.js';
import { windowSizes } from '../common/windows/sizes.js';
import { UNARY } from '../elementwise/reference.js';
import type { Outputs, Values } from '../testing/suite.js';
import { type Conv2dProblem, type Conv2dSizes, convAsMatmul } from './plan.js';

/** Visits each run of `channels` products, with where it lies in `out`, and where it starts in `x` and in the weight. */
function forEachRun(sizes: Conv2dSizes, visit: (inOut: number, inX: number, inWeight: number) => void): void {
  const { channels } = sizes;
  const windows = windowSizes(sizes);
  const { m, k, n } = convAsMatmul(sizes);
  for (let window = 0; window < m; window++) {
    forEachTap(windows, window, (tap, pixel) => {
      for (let filter = 0; filter < n; filter++)
        visit(window * n + filter, pixel * channels, filter * k + tap * channels);
    });
  }
}

export function conv2dReference(problem: Conv2dProblem, { x, weight, scale, bias, residual }: Values): Outputs {
  const { channels, filters, activation = 'identity' } = problem;
  const sums = new Float64Array(convAsMatmul(problem).m * filters);
  forEachRun(problem, (inOut, inX, inWeight) => {
    let sum = 0;
    for (let i = 0; i < channels; i++) sum += x[inX + i] * weight[inWeight + i];
    sums[inOut] += sum;
  });
  const out = sums.map((sum, i) => {
    const normalized = sum * (problem.scale ? scale[i % filters] : 1) + (problem.bias ? bias[i % filters] : 0);
    return UNARY[activation](normalized + (problem.residual ? residual[i] : 0));
  });
  return { out };
}

export function conv2dInputGradientReference(sizes: Conv2dSizes, { gradOut, weight }: Values): Outputs {
  const gradX = new Float64Array(mapSize(sizes));
  forEachRun(sizes, (inOut, inX, inWeight) => {
    for (let i = 0; i < sizes.channels; i++) gradX[inX + i] += gradOut[inOut] * weight[inWeight + i];
  });
  return { gradX };
}

export function conv2dWeightGradientReference(sizes: Conv2dSizes, { gradOut, x }: Values): Outputs {
  const gradWeight = new Float64Array(sizes.filters * convAsMatmul(sizes).k);
  forEachRun(sizes, (inOut, inX, inWeight) => {
    for (let i = 0; i < sizes.channels; i++) gradWeight[inWeight + i] += gradOut[inOut] * x[inX + i];
  });
  return { gradWeight };
}
