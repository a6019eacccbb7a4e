import type { Case, Suite } from '../testing/suite.js';
import { type ResizeProblem, resizeKernel, resizeTaps } from './plan.js';
import { resizeReference } from './reference.js';

function resizing(from: number[], to: number[], options: Partial<ResizeProblem> = {}): Case<ResizeProblem> {
  return {
    name: `${from.join('x')} to ${to.join('x')} ${options.filter ?? 'bilinear'}`,
    problem: { height: from[0], width: from[1], size: [to[0], to[1]], ...options },
  };
}

export const resizeSuite: Suite<ResizeProblem> = {
  kernel: resizeKernel,
  reference: resizeReference,
  inputs: (problem, random) => ({
    pixels: random.integers(problem.height * problem.width, 2 ** 32),
    taps: resizeTaps(problem),
  }),
  cases: [
    resizing([1, 1], [3, 5]),
    resizing([33, 65], [7, 1], { filter: 'lanczos' }),
    resizing([40, 50], [31, 77], {
      filter: 'bicubic',
      source: { top: 3, left: 7, height: 35, width: 41 },
      crop: { top: 9, left: 2, height: 17, width: 70 },
      flip: true,
      channelOrder: 'bgr',
      mean: [100, 110, 120],
      std: [50, 60, 70],
      padTo: [32, 96],
      channels: 4,
    }),
    { ...resizing([20, 30], [15, 14]), paged: true },
    { ...resizing([1080, 1920], [750, 1333]), benchmark: true },
  ],
};
