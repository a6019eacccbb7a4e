import { type Shape, sizeOf } from '../core/shape.js';
import type { Suite } from '../testing/suite.js';
import { type CopyProblem, copyKernel, type View } from './plan.js';
import { copyReference, placeOf } from './reference.js';

function extentOf(shape: Shape, view?: View): number {
  return sizeOf(shape) && placeOf(sizeOf(shape) - 1, shape, view) + 1;
}

export const copySuite: Suite<CopyProblem> = {
  kernel: copyKernel,
  reference: copyReference,
  inputs: ({ shape, from, to }, random) => ({
    x: random.integers(extentOf(shape, from), 2 ** 30),
    ...(to && { out: random.integers(extentOf(shape, to), 2 ** 30) }),
  }),
  cases: [
    { name: 'scalar', problem: { shape: [] } },
    { name: 'empty', problem: { shape: [2, 0] } },
    { name: 'transpose 3x33x65', problem: { shape: [3, 65, 33], from: { strides: [33 * 65, 1, 65] } } },
    { name: 'split heads', problem: { shape: [2, 3, 5, 8], from: { strides: [120, 8, 24, 1] } } },
    { name: 'slice', problem: { shape: [3, 4], from: { strides: [12, 1], offset: 4 } } },
    { name: 'slice off the packs', problem: { shape: [3, 4], from: { strides: [12, 1], offset: 3 } } },
    { name: 'expand', problem: { shape: [3, 2, 4], from: { strides: [0, 1, 0] } } },
    { name: 'paste', problem: { shape: [3, 4], to: { strides: [7, 1], offset: 2 } } },
    { name: 'transpose, paged', problem: { shape: [20, 17], from: { strides: [1, 20] } }, paged: true },
    { name: 'transpose 1024x768', problem: { shape: [768, 1024], from: { strides: [1, 768] } }, benchmark: true },
  ],
};
