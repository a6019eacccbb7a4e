import type { Outputs, Values } from '../testing/suite.js';
import type { TopkProblem } from './plan.js';

/** The positions from 0 to `length - 1`, by falling score with NaN first. Ties keep their order. */
export function ranking(length: number, scoreAt: (position: number) => number): number[] {
  const isNan = (position: number): number => Number(Number.isNaN(scoreAt(position)));
  return Array.from({ length }, (_, i) => i).sort((a, b) => isNan(b) - isNan(a) || scoreAt(b) - scoreAt(a) || 0);
}

export function topkReference({ rows, columns, k }: TopkProblem, { x }: Values): Outputs {
  const indices = new Int32Array(rows * k);
  for (let row = 0; row < rows; row++) indices.set(ranking(columns, (i) => x[row * columns + i]).slice(0, k), row * k);
  return { indices, values: Float64Array.from(indices, (index, i) => x[Math.floor(i / k) * columns + index]) };
}
