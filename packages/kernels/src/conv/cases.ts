import { windowsCase } from '../common/windows/cases.js';
import { mapSize } from '../common/windows/reference.js';
import type { Case, Suite } from '../testing/suite.js';
import { conv2dInputGradientKernel, conv2dWeightGradientKernel } from './gradients.js';
import { type Conv2dProblem, type Conv2dSizes, conv2dKernel, convAsMatmul } from './plan.js';
import { conv2dInputGradientReference, conv2dReference, conv2dWeightGradientReference } from './reference.js';

/** `window` is its side, stride and padding. */
function sized(
  shape: number[],
  window: number[],
  filters: number,
  note = '',
  rest: Partial<Conv2dProblem> = {},
): Case<Conv2dProblem> {
  return windowsCase(shape, window, `to ${filters} ${note}`, { filters, ...rest });
}

function flops(sizes: Conv2dSizes): number {
  const { m, k, n } = convAsMatmul(sizes);
  return 2 * m * k * n;
}

const weightSize = (sizes: Conv2dSizes): number => sizes.filters * convAsMatmul(sizes).k;
const outSize = (sizes: Conv2dSizes): number => sizes.filters * convAsMatmul(sizes).m;

const normalized = { scale: true, bias: true, activation: 'relu' } as const;
const fused = { ...normalized, residual: true };

// Each case compiles every variant, so these are few. The runtime's tests draw many more geometries.
const awkward = [
  sized([2, 9, 7, 20], [3, 1, 1], 8, '', fused),
  sized([2, 11, 9, 3], [7, 2, 3], 5, 'uneven', { ...fused, kernel: [7, 2], stride: [2, 3], dilation: [1, 2] }),
];

const timed = (testCase: Case<Conv2dProblem>): Case<Conv2dProblem> => ({ ...testCase, benchmark: true });
const middleLayer = timed(sized([1, 28, 28, 128], [3, 1, 1], 128, '', normalized));

export const conv2dSuite: Suite<Conv2dProblem> = {
  kernel: conv2dKernel,
  reference: conv2dReference,
  flops,
  inputs: (problem, random) => ({
    x: random.floats(mapSize(problem)),
    weight: random.floats(weightSize(problem)),
    ...(problem.scale && { scale: random.floats(problem.filters) }),
    ...(problem.bias && { bias: random.floats(problem.filters) }),
    ...(problem.residual && { residual: random.floats(outSize(problem)) }),
  }),
  cases: [
    ...awkward,
    sized([0, 5, 5, 4], [3, 1, 1], 4),
    { ...sized([1, 1450, 1450, 1], [1, 1, 0], 1), huge: true },
    timed(sized([1, 224, 224, 3], [7, 2, 3], 64, '', normalized)),
    timed(sized([1, 56, 56, 64], [1, 1, 0], 256, 'residual', fused)),
    middleLayer,
    timed(sized([1, 14, 14, 512], [3, 2, 1], 512, '', normalized)),
  ],
};

export const conv2dInputGradientSuite: Suite<Conv2dSizes> = {
  kernel: conv2dInputGradientKernel,
  reference: conv2dInputGradientReference,
  flops,
  inputs: (sizes, random) => ({ gradOut: random.floats(outSize(sizes)), weight: random.floats(weightSize(sizes)) }),
  cases: [...awkward, middleLayer],
};

export const conv2dWeightGradientSuite: Suite<Conv2dSizes> = {
  kernel: conv2dWeightGradientKernel,
  reference: conv2dWeightGradientReference,
  flops,
  inputs: (sizes, random) => ({ gradOut: random.floats(outSize(sizes)), x: random.floats(mapSize(sizes)) }),
  cases: [...awkward, middleLayer],
};
