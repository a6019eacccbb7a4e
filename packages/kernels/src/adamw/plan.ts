import { threadPerPack } from '../common/flat.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import * as shaders from '../generated/adamw.js';

/** Updates `weight`, `mean` and `variance` in place from `grad`. */
export interface AdamWProblem {
  size: number;
  /** Counts from 1. */
  step: number;
  lr: number;
  betas: readonly [number, number];
  eps: number;
  weightDecay: number;
  /** False leaves the moments biased towards zero, as BertAdam does. */
  biasCorrection?: boolean;
  /** Scales `grad` down to this norm, given `squaredNorm` [1], the sum of squares of all gradients. */
  maxNorm?: number;
}

function planAdamW(problem: AdamWProblem): Plan {
  const { size, step, lr, betas, eps, weightDecay, maxNorm, biasCorrection = true } = problem;
  const [beta1, beta2] = betas;
  const share = (beta: number): number => (biasCorrection ? 1 - beta ** step : 1);
  const { options, packs, workgroups } = threadPerPack(size);
  const clip = maxNorm !== undefined;
  const params = {
    packs,
    meanRate: 1 - beta1,
    varianceRate: 1 - beta2,
    stepSize: lr / share(beta1),
    varianceCorrection: 1 / share(beta2),
    eps,
    decay: lr * weightDecay,
    maxNorm: maxNorm ?? 0,
  };
  const operands = { squaredNorm: clip };
  return { launches: [launch(shaders.adamw, { options: { ...options, CLIP: clip }, params, operands, workgroups })] };
}

export const adamWKernel: Kernel<AdamWProblem> = { name: 'adamW', variants: { fused: { plan: planAdamW } } };
