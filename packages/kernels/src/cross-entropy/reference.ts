import { softmaxReference } from '../softmax/reference.js';
import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { CrossEntropyProblem } from './plan.js';

export function crossEntropyReference(
  { rows, columns, ignoreIndex }: CrossEntropyProblem,
  { x, targets }: Values,
): Outputs {
  const logProbabilities = softmaxReference({ rows, columns, log: true }, { x }).out;
  const counted = tabulate(rows, (row) => Number(targets[row] !== ignoreIndex));
  const lossOf = (row: number): number =>
    targets[row] < columns ? -logProbabilities[row * columns + targets[row]] : Number.NaN;
  return { loss: counted.map((counts, row) => (counts ? lossOf(row) : 0)), counted };
}

export function crossEntropyBackwardReference(
  { rows, columns, ignoreIndex }: CrossEntropyProblem,
  { x, targets, gradLoss }: Values,
): Outputs {
  const gradX = softmaxReference({ rows, columns }, { x }).out.map((probability, i) => {
    const row = Math.floor(i / columns);
    if (targets[row] >= columns) return Number.NaN;
    return targets[row] === ignoreIndex ? 0 : gradLoss[row] * (probability - Number(i % columns === targets[row]));
  });
  return { gradX };
}
