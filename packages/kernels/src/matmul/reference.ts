import { UNARY } from '../elementwise/reference.js';
import { unpackValues } from '../pack/reference.js';
import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { MatmulProblem } from './plan.js';

export function matmulReference(problem: MatmulProblem, { a, b: storedB, bias, residual }: Values): Outputs {
  const { m, n, k, batch = 1, transposeA, transposeB, sharedA, sharedB, activation = 'identity' } = problem;
  const b = unpackValues(storedB, problem.formatB ?? 'f32', transposeB ? k : n);
  const [stepA, stepB] = [transposeA ? m : 1, transposeB ? 1 : n];
  const preactivation = tabulate(batch * m * n, (index) => {
    const [matrix, row, column] = [Math.floor(index / (m * n)), Math.floor(index / n) % m, index % n];
    const startA = (sharedA ? 0 : matrix * m * k) + row * (transposeA ? 1 : k);
    const startB = (sharedB ? 0 : matrix * k * n) + column * (transposeB ? k : 1);
    let sum = problem.bias ? bias[column] : 0;
    for (let i = 0; i < k; i++) sum += a[startA + i * stepA] * b[startB + i * stepB];
    return sum;
  });
  const out = preactivation.map((value, i) => UNARY[activation](value) + (problem.residual ? residual[i] : 0));
  return problem.keepPreactivation ? { out, preactivation } : { out };
}
