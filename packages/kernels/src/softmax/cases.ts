import { awkwardRows, rowsCase } from '../common/row-cases.js';
import type { Suite } from '../testing/suite.js';
import { type SoftmaxProblem, softmaxBackwardKernel, softmaxKernel } from './plan.js';
import { softmaxBackwardReference, softmaxReference } from './reference.js';

const EXTREME_ROWS = [-60_000, -60_001, -60_002, -60_004, 1000, 999, -1000, Number.NEGATIVE_INFINITY];

const cases = [
  ...awkwardRows({}),
  rowsCase(5, 33, { log: true }, 'log'),
  { ...rowsCase(1536, 128, {}), benchmark: true },
];

export const softmaxSuite: Suite<SoftmaxProblem> = {
  kernel: softmaxKernel,
  reference: softmaxReference,
  inputs: ({ rows, columns }, random) => ({ x: random.floats(rows * columns, 4) }),
  cases: [
    ...cases,
    { ...rowsCase(2, 4, {}, 'extreme'), inputs: () => ({ x: Float32Array.from(EXTREME_ROWS) }) },
    { ...rowsCase(2, 4, { log: true }, 'log, extreme'), inputs: () => ({ x: Float32Array.from(EXTREME_ROWS) }) },
  ],
};

export const softmaxBackwardSuite: Suite<SoftmaxProblem> = {
  kernel: softmaxBackwardKernel,
  reference: softmaxBackwardReference,
  inputs: (problem, random) => ({
    out: Float32Array.from(softmaxReference(problem, { x: random.floats(problem.rows * problem.columns) }).out),
    gradOut: random.floats(problem.rows * problem.columns),
  }),
  cases,
};
