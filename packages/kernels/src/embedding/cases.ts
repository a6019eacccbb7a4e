import { packValues } from '../pack/reference.js';
import type { Case, Suite } from '../testing/suite.js';
import { type EmbeddingProblem, embeddingBackwardKernel, embeddingKernel } from './plan.js';
import { embeddingBackwardReference, embeddingReference } from './reference.js';

function lookup(tokens: number, rows: number, columns: number, paddingRow?: number): Case<EmbeddingProblem> {
  return { name: `${tokens} of ${rows}x${columns}`, problem: { tokens, rows, columns, paddingRow } };
}

const cases: Case<EmbeddingProblem>[] = [
  lookup(1, 1, 1),
  lookup(33, 7, 5, 0),
  lookup(1001, 300, 8, 3),
  lookup(70_001, 1, 1),
  lookup(0, 3, 4),
  { ...lookup(10, 50, 12), paged: true },
  { ...lookup(3, 2, 4), name: 'ids outside the table', inputs: () => ({ ids: Int32Array.of(2, 1, -1) }) },
  { ...lookup(1024, 30_522, 384), benchmark: true },
];

export const embeddingSuite: Suite<EmbeddingProblem> = {
  kernel: embeddingKernel,
  reference: embeddingReference,
  bytes: ({ tokens, columns }) => 4 * tokens * (2 * columns + 1),
  inputs: ({ tokens, rows, columns, format = 'f32' }, random) => ({
    ids: random.integers(tokens, rows),
    table: packValues(random.floats(rows * columns), format, columns),
  }),
  cases: [
    ...cases,
    ...(['f16', 'q8'] as const).map((format) => ({
      name: format,
      problem: { tokens: 9, rows: 5, columns: 12, format },
    })),
  ],
};

export const embeddingBackwardSuite: Suite<EmbeddingProblem> = {
  kernel: embeddingBackwardKernel,
  reference: embeddingBackwardReference,
  inputs: ({ tokens, rows, columns }, random) => ({
    ids: random.integers(tokens, rows),
    gradOut: random.floats(tokens * columns, 1, 0.5),
  }),
  cases,
};
