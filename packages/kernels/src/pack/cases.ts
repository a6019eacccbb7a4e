import { rowsCase } from '../common/row-cases.js';
import type { Suite } from '../testing/suite.js';
import { type PackProblem, packKernel } from './plan.js';
import { packValues } from './reference.js';

export const packSuite: Suite<PackProblem> = {
  kernel: packKernel,
  reference: ({ format, columns }, { x }) => ({ out: packValues(x as Float32Array, format, columns) as Int32Array }),
  // Never near halfway between two bytes, where either would be right. Each row's largest is 127 units.
  inputs: ({ rows, columns }, random) => ({
    x: Float32Array.from(random.integers(rows * columns, 253), (step, i) => (i % columns ? step - 126.3 : -127) * 0.37),
  }),
  cases: (['f16', 'q8'] as const).flatMap((format) => [
    rowsCase(33, 260, { format }, format),
    {
      ...rowsCase(2, 4, { format }, `${format}, zeros and beyond f16`),
      inputs: () => ({ x: Float32Array.of(0, 0, 0, 0, 1e6, -1e6, 1, 2) }),
    },
  ]),
};
