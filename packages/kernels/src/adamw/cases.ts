import type { Suite } from '../testing/suite.js';
import { type AdamWProblem, adamWKernel } from './plan.js';
import { adamWReference } from './reference.js';

// A large rate and decay, so that an error in the update is not lost beside the weight.
const settings = { step: 7, lr: 0.5, betas: [0.9, 0.999], eps: 1e-8, weightDecay: 0.1 } as const;

export const adamWSuite: Suite<AdamWProblem> = {
  kernel: adamWKernel,
  reference: adamWReference,
  inputs: ({ size, step, maxNorm }, random) => ({
    grad: random.floats(size).map((value, i) => (i % 9 === 8 ? 0 : value)),
    weight: random.floats(size),
    mean: random.floats(size, step === 1 ? 0 : 0.1),
    variance: step === 1 ? new Float32Array(size) : random.floats(size, 0.001, 0.0011),
    ...(maxNorm && { squaredNorm: Float32Array.of(9) }),
  }),
  cases: [
    { name: 'first step', problem: { ...settings, size: 33, step: 1 } },
    { name: 'clipped', problem: { ...settings, size: 260, maxNorm: 1 } },
    { name: 'under the limit, uncorrected', problem: { ...settings, size: 7, maxNorm: 5, biasCorrection: false } },
    { name: 'empty', problem: { ...settings, size: 0 } },
    { name: '768x3072', problem: { ...settings, size: 768 * 3072, maxNorm: 1 }, benchmark: true },
  ],
};
