import { type Outputs, sumOver, tabulate, type Values } from '../testing/suite.js';
import type { LayerNormBackwardProblem, LayerNormProblem } from './plan.js';

export function layerNormReference(problem: LayerNormProblem, { x, residual, weight, bias }: Values): Outputs {
  const { rows, columns, eps } = problem;
  const input = tabulate(rows * columns, (i) => x[i] + (problem.residual ? residual[i] : 0));
  const means = tabulate(rows, (row) => sumOver(columns, (i) => input[row * columns + i]) / columns);
  const inverseStd = means.map(
    (mean, row) => (sumOver(columns, (i) => (input[row * columns + i] - mean) ** 2) / columns + eps) ** -0.5,
  );
  const normalized = input.map(
    (value, i) => (value - means[Math.floor(i / columns)]) * inverseStd[Math.floor(i / columns)],
  );
  const out = normalized.map(
    (value, i) => value * (problem.weight ? weight[i % columns] : 1) + (problem.bias ? bias[i % columns] : 0),
  );
  return problem.keepStatistics ? { out, normalized, inverseStd } : { out };
}

export function layerNormBackwardReference(
  problem: LayerNormBackwardProblem,
  { gradOut, normalized, inverseStd, weight }: Values,
): Outputs {
  const { rows, columns } = problem;
  const grad = tabulate(rows * columns, (i) => gradOut[i] * (problem.weight ? weight[i % columns] : 1));
  const rowMeans = (term: (i: number) => number): Float64Array =>
    tabulate(rows, (row) => sumOver(columns, (i) => term(row * columns + i)) / columns);
  const [means, projections] = [rowMeans((i) => grad[i]), rowMeans((i) => grad[i] * normalized[i])];
  const gradX = grad.map((value, i) => {
    const row = Math.floor(i / columns);
    return inverseStd[row] * (value - means[row] - projections[row] * normalized[i]);
  });
  return { gradX };
}
