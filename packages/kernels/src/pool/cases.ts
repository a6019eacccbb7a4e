import { windowsCase } from '../common/windows/cases.js';
import { mapSize } from '../common/windows/reference.js';
import { windowCount } from '../common/windows/sizes.js';
import type { Case, Suite } from '../testing/suite.js';
import { type Pool2dProblem, pool2dBackwardKernel, pool2dKernel } from './plan.js';
import { pool2dBackwardReference, pool2dReference } from './reference.js';

const max = { operation: 'max', keepWinners: true } as const;
const mean = { operation: 'mean' } as const;

const cases: Case<Pool2dProblem>[] = [
  windowsCase([2, 9, 8, 8], [3, 2, 1], 'max', max),
  windowsCase([2, 7, 5, 3], [1, 2, 0], 'max', max),
  windowsCase([1, 9, 7, 7], [2, 2, 0], 'mean, uneven', {
    ...mean,
    kernel: [2, 5],
    stride: [3, 1],
    padding: [1, 2],
  } as const),
  windowsCase([0, 4, 4, 4], [2, 2, 0], 'max', max),
  { ...windowsCase([1, 112, 112, 64], [3, 2, 1], 'max', { operation: 'max' } as const), benchmark: true },
];

export const pool2dSuite: Suite<Pool2dProblem> = {
  kernel: pool2dKernel,
  reference: pool2dReference,
  inputs: (problem, random) => ({ x: random.floats(mapSize(problem), 1, -0.5) }),
  cases: [
    ...cases,
    {
      ...windowsCase([1, 2, 6, 1], [2, 2, 0], 'max of ties, NaN and −∞', max),
      inputs: () => ({ x: Float32Array.of(0, 0, Number.NaN, 1, -1 / 0, -1 / 0, 0, 0, 2, 3, -1 / 0, -1 / 0) }),
    },
  ],
};

export const pool2dBackwardSuite: Suite<Pool2dProblem> = {
  kernel: pool2dBackwardKernel,
  reference: pool2dBackwardReference,
  inputs(problem, random) {
    const size = windowCount(problem) * problem.channels;
    const winners = Float32Array.from(random.integers(size, problem.kernel[0] * problem.kernel[1]));
    return { gradOut: random.floats(size), winners };
  },
  cases,
};
