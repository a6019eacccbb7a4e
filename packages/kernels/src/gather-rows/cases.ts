import type { Case, Suite } from '../testing/suite.js';
import { type GatherRowsProblem, gatherRowsKernel } from './plan.js';
import { gatherRowsReference } from './reference.js';

function picking(picks: number, [batch, rows, columns]: number[], keepSources = false): Case<GatherRowsProblem> {
  return { name: `${picks} of ${batch}x${rows}x${columns}`, problem: { batch, rows, picks, columns, keepSources } };
}

export const gatherRowsSuite: Suite<GatherRowsProblem> = {
  kernel: gatherRowsKernel,
  reference: gatherRowsReference,
  bytes: ({ batch, picks, columns }) => 4 * batch * picks * (2 * columns + 1),
  inputs: ({ batch, rows, picks, columns }, random) => ({
    x: random.floats(batch * rows * columns),
    indices: random.integers(batch * picks, rows + 1).map((index) => index - 1),
  }),
  cases: [
    picking(33, [3, 7, 5], true),
    picking(101, [2, 300, 4]),
    picking(2, [2, 0, 4]),
    picking(0, [1, 3, 4]),
    { ...picking(2, [2, 2, 4]), name: 'bad indices', inputs: () => ({ indices: Int32Array.of(2, 1, -2, 0) }) },
    { ...picking(900, [1, 20_000, 256]), benchmark: true },
  ],
};
