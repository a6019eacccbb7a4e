import { threadPerPack } from '../common/flat.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import * as shaders from '../generated/sgd.js';

/** Updates `weight` and `velocity` in place from `grad`. */
export interface SgdProblem {
  size: number;
  lr: number;
  momentum: number;
  weightDecay: number;
  /** Scales `grad` down to this norm, given `squaredNorm` [1], the sum of squares of all gradients. */
  maxNorm?: number;
}

function planSgd({ size, lr, momentum, weightDecay, maxNorm }: SgdProblem): Plan {
  const { options, packs, workgroups } = threadPerPack(size);
  const clip = maxNorm !== undefined;
  const params = { packs, lr, momentum, weightDecay, maxNorm: maxNorm ?? 0 };
  const operands = { squaredNorm: clip };
  return { launches: [launch(shaders.sgd, { options: { ...options, CLIP: clip }, params, operands, workgroups })] };
}

export const sgdKernel: Kernel<SgdProblem> = { name: 'sgd', variants: { fused: { plan: planSgd } } };
