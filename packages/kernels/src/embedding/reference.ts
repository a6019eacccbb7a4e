import { unpackValues } from '../pack/reference.js';
import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { EmbeddingProblem } from './plan.js';

export function embeddingReference(
  { tokens, columns, format = 'f32' }: EmbeddingProblem,
  { ids, table: stored }: Values,
): Outputs {
  const table = unpackValues(stored, format, columns);
  return {
    out: tabulate(tokens * columns, (i) => table[ids[Math.floor(i / columns)] * columns + (i % columns)] ?? Number.NaN),
  };
}

export function embeddingBackwardReference(
  { tokens, rows, columns, paddingRow }: EmbeddingProblem,
  { ids, gradOut }: Values,
): Outputs {
  const gradTable = new Float64Array(rows * columns);
  for (let i = 0; i < tokens * columns; i++) {
    const id = ids[Math.floor(i / columns)];
    if (id !== paddingRow) gradTable[id * columns + (i % columns)] += gradOut[i];
  }
  return { gradTable };
}
