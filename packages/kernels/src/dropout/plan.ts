import { threadPerPack } from '../common/flat.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import * as shaders from '../generated/dropout.js';

/** `out` is `x` with a share `p` zeroed and the rest scaled up. The same seed on a gradient is the backward pass. */
export interface DropoutProblem {
  size: number;
  p: number;
  seed: number;
}

function planDropout({ size, p, seed }: DropoutProblem): Plan {
  const { options, packs, workgroups } = threadPerPack(size);
  return { launches: [launch(shaders.dropout, { options, params: { packs, seed, p }, workgroups })] };
}

export const dropoutKernel: Kernel<DropoutProblem> = { name: 'dropout', variants: { hashed: { plan: planDropout } } };
