import { layerNormBackwardReference, layerNormReference } from '../layer-norm/reference.js';
import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import { type GroupNormBackwardProblem, type GroupNormProblem, groupsAsRows } from './plan.js';

/** Swaps the middle dimensions of [batch, first, second, a group's channels]. */
function swap(
  problem: GroupNormBackwardProblem,
  values: ArrayLike<number>,
  first: number,
  second: number,
): Float64Array {
  const size = problem.channels / problem.groups;
  return tabulate(values.length, (index) => {
    const run = Math.floor(index / size);
    const image = Math.floor(run / (first * second));
    return values[
      ((image * first + (run % first)) * second + (Math.floor(run / first) % second)) * size + (index % size)
    ];
  });
}

export function groupNormReference(problem: GroupNormProblem, { x, weight, bias }: Values): Outputs {
  const { pixels, channels, groups, eps } = problem;
  const rows = { ...groupsAsRows(problem), eps, keepStatistics: true };
  const { inverseStd, ...byGroup } = layerNormReference(rows, { x: swap(problem, x, pixels, groups) });
  const normalized = swap(problem, byGroup.normalized, groups, pixels);
  const out = normalized.map(
    (value, i) => value * (problem.weight ? weight[i % channels] : 1) + (problem.bias ? bias[i % channels] : 0),
  );
  return problem.keepStatistics ? { out, normalized, inverseStd } : { out };
}

export function groupNormBackwardReference(
  problem: GroupNormBackwardProblem,
  { gradOut, normalized, inverseStd, weight }: Values,
): Outputs {
  const { pixels, channels, groups } = problem;
  const grad = tabulate(gradOut.length, (i) => gradOut[i] * (problem.weight ? weight[i % channels] : 1));
  const { gradX } = layerNormBackwardReference(groupsAsRows(problem), {
    gradOut: swap(problem, grad, pixels, groups),
    normalized: swap(problem, normalized, pixels, groups),
    inverseStd,
  });
  return { gradX: swap(problem, gradX, groups, pixels) };
}
