import type { Case, Suite } from '../testing/suite.js';
import { type TopkProblem, topkKernel } from './plan.js';
import { topkReference } from './reference.js';

function best(k: number, rows: number, columns: number): Case<TopkProblem> {
  return { name: `${k} of ${rows}x${columns}`, problem: { rows, columns, k } };
}

export const topkSuite: Suite<TopkProblem> = {
  kernel: topkKernel,
  reference: topkReference,
  inputs: ({ rows, columns }, random) => ({ x: random.floats(rows * columns, 10) }),
  cases: [
    best(1, 1, 1),
    best(33, 3, 33),
    best(300, 2, 4201),
    best(7, 3, 5003),
    best(0, 2, 5),
    best(2, 0, 5),
    {
      ...best(200, 1, 5000),
      name: 'ties',
      inputs: (random) => ({ x: Float32Array.from(random.integers(5000, 40)) }),
    },
    {
      ...best(8, 1, 8),
      name: 'NaN, infinities and both zeros',
      inputs: () => ({ x: Float32Array.of(-0, -Infinity, 0, Number.NaN, -1, Infinity, -0, -Infinity) }),
    },
    { ...best(20, 2, 200), paged: true },
    { ...best(2000, 1, 201_600), benchmark: true },
  ],
};
