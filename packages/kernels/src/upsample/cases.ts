import { mapSize } from '../common/windows/reference.js';
import type { Case, Suite } from '../testing/suite.js';
import { type UpsampleProblem, upsampleBackwardKernel, upsampleKernel } from './plan.js';
import { upsampleBackwardReference, upsampleReference } from './reference.js';

function sized(shape: number[], [outHeight, outWidth]: number[]): Case<UpsampleProblem> {
  const [batch, height, width, channels] = shape;
  return {
    name: `${shape.join('x')} to ${outHeight}x${outWidth}`,
    problem: { batch, height, width, channels, outHeight, outWidth, residual: true },
  };
}

const outSize = ({ batch, outHeight, outWidth, channels }: UpsampleProblem): number =>
  batch * outHeight * outWidth * channels;

const cases: Case<UpsampleProblem>[] = [
  sized([2, 3, 5, 8], [6, 10]),
  sized([2, 13, 1, 3], [25, 7]),
  sized([1, 26, 14, 5], [22, 46]),
  sized([0, 2, 2, 4], [4, 4]),
  { ...sized([1, 25, 42, 256], [50, 84]), benchmark: true },
];

export const upsampleSuite: Suite<UpsampleProblem> = {
  kernel: upsampleKernel,
  reference: upsampleReference,
  inputs: (problem, random) => ({ x: random.floats(mapSize(problem)), residual: random.floats(outSize(problem)) }),
  cases,
};

export const upsampleBackwardSuite: Suite<UpsampleProblem> = {
  kernel: upsampleBackwardKernel,
  reference: upsampleBackwardReference,
  inputs: (problem, random) => ({ gradOut: random.floats(outSize(problem)) }),
  cases,
};
