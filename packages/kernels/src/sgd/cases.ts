import type { Suite } from '../testing/suite.js';
import { type SgdProblem, sgdKernel } from './plan.js';
import { sgdReference } from './reference.js';

const settings = { lr: 0.5, momentum: 0.9, weightDecay: 0.1 };

export const sgdSuite: Suite<SgdProblem> = {
  kernel: sgdKernel,
  reference: sgdReference,
  inputs: ({ size, maxNorm }, random) => ({
    grad: random.floats(size),
    weight: random.floats(size),
    velocity: random.floats(size),
    ...(maxNorm && { squaredNorm: Float32Array.of(9) }),
  }),
  cases: [
    { name: 'odd size', problem: { ...settings, size: 33 } },
    { name: 'clipped', problem: { ...settings, size: 260, maxNorm: 1 } },
    { name: '768x3072', problem: { ...settings, size: 768 * 3072 }, benchmark: true },
  ],
};
