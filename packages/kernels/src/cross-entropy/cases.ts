import { awkwardRows, rowsCase } from '../common/row-cases.js';
import type { Random } from '../testing/random.js';
import type { Case, Inputs, Suite } from '../testing/suite.js';
import { type CrossEntropyProblem, crossEntropyBackwardKernel, crossEntropyKernel } from './plan.js';
import { crossEntropyBackwardReference, crossEntropyReference } from './reference.js';

const ignoring = { ignoreIndex: -100 };

function inputs({ rows, columns, ignoreIndex }: CrossEntropyProblem, random: Random): Inputs {
  const targets = random.integers(rows, columns).map((label, row) => (row % 5 === 1 ? ignoreIndex : label));
  return { x: random.floats(rows * columns, 2), targets };
}

const cases: Case<CrossEntropyProblem>[] = [
  ...awkwardRows(ignoring),
  { ...rowsCase(2, 3, ignoring, 'no such class'), inputs: () => ({ targets: Int32Array.of(3, 0) }) },
  { ...rowsCase(4, 6, ignoring, 'large logits'), inputs: (random) => ({ x: random.floats(24, 2, -60_000) }) },
  { ...rowsCase(64, 30_522, ignoring), benchmark: true },
];

export const crossEntropySuite: Suite<CrossEntropyProblem> = {
  kernel: crossEntropyKernel,
  reference: crossEntropyReference,
  inputs,
  cases,
};

export const crossEntropyBackwardSuite: Suite<CrossEntropyProblem> = {
  kernel: crossEntropyBackwardKernel,
  reference: crossEntropyBackwardReference,
  inputs: (problem, random) => ({ ...inputs(problem, random), gradLoss: random.floats(problem.rows) }),
  cases,
};
