import type { Suite } from '../testing/suite.js';
import { type DropoutProblem, dropoutKernel } from './plan.js';
import { dropoutReference } from './reference.js';

export const dropoutSuite: Suite<DropoutProblem> = {
  kernel: dropoutKernel,
  reference: dropoutReference,
  inputs: ({ size }, random) => ({ x: random.floats(size) }),
  cases: [
    { name: '1001', problem: { size: 1001, p: 0.3, seed: 0xfffffff0 } },
    { name: '1000, paged', problem: { size: 1000, p: 0.5, seed: 1 }, paged: true },
    { name: 'everything', problem: { size: 8, p: 1, seed: 1 } },
    { name: 'empty', problem: { size: 0, p: 0.5, seed: 1 } },
    { name: '1024x768', problem: { size: 1024 * 768, p: 0.1, seed: 1 }, benchmark: true },
  ],
};
