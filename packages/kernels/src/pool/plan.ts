import { threadPerPack } from '../common/flat.js';
import { type Windows, windowCount, windowSizes } from '../common/windows/sizes.js';
import { type Kernel, launch } from '../core/plan.js';
import { packWidth } from '../core/shape.js';
import * as shaders from '../generated/pool.js';

/** `out` = the maximum or the mean of each window of `x`. The padding is at most half a window. */
export interface Pool2dProblem extends Omit<Windows, 'dilation'> {
  operation: 'max' | 'mean';
  /** Also writes `winners`, the tap that each maximum came from, for the backward pass. */
  keepWinners?: boolean;
}

export const pool2dKernel: Kernel<Pool2dProblem> = {
  name: 'pool2d',
  variants: {
    direct: {
      plan(problem) {
        const { operation, channels, keepWinners = false } = problem;
        const { options, workgroups } = threadPerPack(windowCount(problem) * channels, packWidth(channels));
        const forward = launch(shaders.forward, {
          options: { ...options, MAXIMUM: operation === 'max', KEEP_WINNERS: keepWinners },
          params: windowSizes(problem),
          operands: { winners: keepWinners },
          workgroups,
        });
        return { launches: [forward] };
      },
    },
  },
};

/** `gradX` from `gradOut`, and for a maximum from `winners`. */
export const pool2dBackwardKernel: Kernel<Pool2dProblem> = {
  name: 'pool2dBackward',
  variants: {
    gather: {
      plan(problem) {
        const { operation, batch, height, width, channels } = problem;
        const { options, workgroups } = threadPerPack(batch * height * width * channels, packWidth(channels));
        const backward = launch(shaders.backward, {
          options: { ...options, MAXIMUM: operation === 'max' },
          params: windowSizes(problem),
          operands: { winners: operation === 'max' },
          workgroups,
        });
        return { launches: [backward] };
      },
    },
  },
};
