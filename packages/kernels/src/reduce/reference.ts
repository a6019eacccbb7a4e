import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { ReduceProblem } from './plan.js';

export function reduceReference(problem: ReduceProblem, { x, factor }: Values): Outputs {
  const { operation, outer, length, inner, scale = 1 } = problem;
  const out = tabulate(outer * inner, (index) => {
    let result = operation === 'max' ? Number.NEGATIVE_INFINITY : 0;
    for (let i = 0; i < length; i++) {
      const at = (Math.floor(index / inner) * length + i) * inner + (index % inner);
      result = operation === 'max' ? Math.max(result, x[at]) : result + x[at] * (problem.factor ? factor[at] : 1);
    }
    return result * scale;
  });
  return { out };
}
