import type { Case } from '../testing/suite.js';
import type { RowsProblem } from './rows.js';

export function rowsCase<Rest>(rows: number, columns: number, rest: Rest, note = ''): Case<RowsProblem & Rest> {
  return { name: `${rows}x${columns} ${note}`.trim(), problem: { rows, columns, ...rest } };
}

/** The shapes that trip any row kernel: odd, empty, longer than a workgroup, and more rows than a grid's side. */
export function awkwardRows<Rest>(rest: Rest): Case<RowsProblem & Rest>[] {
  const shapes = [
    [1, 1],
    [3, 7],
    [33, 65],
    [5, 768],
    [2, 50_257],
    [0, 4],
    [65_537, 4],
  ];
  return [
    ...shapes.map(([rows, columns]) => rowsCase(rows, columns, rest)),
    { ...rowsCase(9, 20, rest, 'paged'), paged: true },
  ];
}
