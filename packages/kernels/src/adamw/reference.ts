import { tabulate, type Values } from '../testing/suite.js';
import type { AdamWProblem } from './plan.js';

export function adamWReference(
  problem: AdamWProblem,
  inputs: Values,
): Record<'weight' | 'mean' | 'variance', Float64Array> {
  const { size, step, lr, betas, eps, weightDecay, maxNorm, biasCorrection = true } = problem;
  const [first, second] = betas.map((beta) => (biasCorrection ? 1 - beta ** step : 1));
  const clip = maxNorm === undefined ? 1 : Math.min(1, maxNorm / (Math.sqrt(inputs.squaredNorm[0]) + 1e-6));
  const mean = tabulate(size, (i) => betas[0] * inputs.mean[i] + (1 - betas[0]) * inputs.grad[i] * clip);
  const variance = tabulate(size, (i) => betas[1] * inputs.variance[i] + (1 - betas[1]) * (inputs.grad[i] * clip) ** 2);
  const weight = tabulate(size, (i) => {
    const update = mean[i] / first / (Math.sqrt(variance[i] / second) + eps);
    return inputs.weight[i] * (1 - lr * weightDecay) - lr * update;
  });
  return { weight, mean, variance };
}
