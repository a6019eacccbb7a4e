import { tabulate, type Values } from '../testing/suite.js';
import type { SgdProblem } from './plan.js';

export function sgdReference(problem: SgdProblem, inputs: Values): Record<'weight' | 'velocity', Float64Array> {
  const { size, lr, momentum, weightDecay, maxNorm } = problem;
  const clip = maxNorm === undefined ? 1 : Math.min(1, maxNorm / (Math.sqrt(inputs.squaredNorm[0]) + 1e-6));
  const velocity = tabulate(
    size,
    (i) => momentum * inputs.velocity[i] + inputs.grad[i] * clip + weightDecay * inputs.weight[i],
  );
  return { weight: tabulate(size, (i) => inputs.weight[i] - lr * velocity[i]), velocity };
}
