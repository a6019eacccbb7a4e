import type { Case, Suite } from '../testing/suite.js';
import {
  type GroupNormBackwardProblem,
  type GroupNormProblem,
  groupNormBackwardKernel,
  groupNormKernel,
} from './plan.js';
import { groupNormBackwardReference, groupNormReference } from './reference.js';

function sized([batch, pixels, channels]: number[], groups: number, note = ''): Case<GroupNormProblem> {
  return {
    name: `${batch}x${pixels}x${channels} in ${groups} groups ${note}`.trim(),
    problem: { batch, pixels, channels, groups, eps: 1e-5, weight: true, bias: true, keepStatistics: true },
  };
}

const cases = [sized([2, 35, 24], 3), sized([0, 9, 35], 5)];
const benchmark = { ...sized([1, 50 * 84, 256], 32), benchmark: true };

export const groupNormSuite: Suite<GroupNormProblem> = {
  kernel: groupNormKernel,
  reference: groupNormReference,
  inputs: ({ batch, pixels, channels }, random) => ({
    x: random.floats(batch * pixels * channels, 2, 1),
    weight: random.floats(channels),
    bias: random.floats(channels),
  }),
  cases: [
    ...cases,
    { ...sized([2, 9, 21], 3, 'far from zero'), inputs: (random) => ({ x: random.floats(2 * 9 * 21, 2, 40_000) }) },
    { ...benchmark, problem: { ...benchmark.problem, keepStatistics: false } },
  ],
};

export const groupNormBackwardSuite: Suite<GroupNormBackwardProblem> = {
  kernel: groupNormBackwardKernel,
  reference: groupNormBackwardReference,
  inputs: ({ batch, pixels, channels, groups }, random) => ({
    gradOut: random.floats(batch * pixels * channels),
    normalized: random.floats(batch * pixels * channels),
    inverseStd: random.floats(batch * groups, 0.5, 1),
    weight: random.floats(channels),
  }),
  cases: [...cases, benchmark],
};
