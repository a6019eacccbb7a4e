import { awkwardRows, rowsCase } from '../common/row-cases.js';
import type { Case, Suite } from '../testing/suite.js';
import {
  type LayerNormBackwardProblem,
  type LayerNormProblem,
  layerNormBackwardKernel,
  layerNormKernel,
} from './plan.js';
import { layerNormBackwardReference, layerNormReference } from './reference.js';

const affine = { eps: 1e-5, weight: true, bias: true };

function oneRow(note: string, values: number[]): Case<LayerNormProblem> {
  return { ...rowsCase(1, values.length, { eps: 1e-12 }, note), inputs: () => ({ x: Float32Array.from(values) }) };
}

export const layerNormSuite: Suite<LayerNormProblem> = {
  kernel: layerNormKernel,
  reference: layerNormReference,
  inputs: ({ rows, columns, weight, bias, residual }, random) => ({
    x: random.floats(rows * columns, 2, 1),
    ...(residual && { residual: random.floats(rows * columns) }),
    ...(weight && { weight: random.floats(columns) }),
    ...(bias && { bias: random.floats(columns) }),
  }),
  cases: [
    ...awkwardRows(affine),
    rowsCase(7, 36, { ...affine, residual: true, keepStatistics: true }, 'residual, statistics'),
    rowsCase(7, 33, { eps: 1e-5, residual: true, keepStatistics: true }, 'residual, statistics'),
    oneRow('far from zero', [40_000, 40_001, 40_002, 40_003]),
    oneRow(
      'tiny variance',
      Array.from({ length: 16 }, (_, i) => 100 + 0.001 * i),
    ),
    oneRow('constant', [3, 3, 3, 3]),
    oneRow(
      'square beyond f16',
      Array.from({ length: 768 }, (_, i) => (i === 5 ? 800 : Math.sin(i))),
    ),
    oneRow(
      'first is an outlier',
      Array.from({ length: 768 }, (_, i) => (i === 0 ? 800 : Math.sin(i))),
    ),
    { ...rowsCase(1024, 768, affine), benchmark: true },
  ],
};

export const layerNormBackwardSuite: Suite<LayerNormBackwardProblem> = {
  kernel: layerNormBackwardKernel,
  reference: layerNormBackwardReference,
  inputs: ({ rows, columns, weight }, random) => ({
    gradOut: random.floats(rows * columns),
    normalized: random.floats(rows * columns),
    inverseStd: random.floats(rows, 0.5, 1),
    ...(weight && { weight: random.floats(columns) }),
  }),
  cases: [
    ...awkwardRows({ weight: true }),
    rowsCase(4, 12, {}, 'no weight'),
    { ...rowsCase(1024, 768, { weight: true }), benchmark: true },
  ],
};
