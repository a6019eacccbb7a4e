import { forEachTap, mapSize } from '../common/windows/reference.js';
import { windowCount, windowSizes } from '../common/windows/sizes.js';
import type { Outputs, Values } from '../testing/suite.js';
import type { Pool2dProblem } from './plan.js';

export function pool2dReference(problem: Pool2dProblem, { x }: Values): Outputs {
  const { operation, channels, kernel } = problem;
  const [sizes, count] = [windowSizes(problem), windowCount(problem)];
  const out = new Float64Array(count * channels);
  const winners = out.map(() => -1);
  for (let window = 0; window < count; window++) {
    forEachTap(sizes, window, (tap, pixel) => {
      for (let channel = 0, at = window * channels; channel < channels; channel++, at++) {
        const value = x[pixel * channels + channel];
        if (operation === 'mean') out[at] += value / (kernel[0] * kernel[1]);
        else if (winners[at] < 0 || value > out[at] || Number.isNaN(value)) [out[at], winners[at]] = [value, tap];
      }
    });
  }
  return problem.keepWinners ? { out, winners } : { out };
}

export function pool2dBackwardReference(problem: Pool2dProblem, { gradOut, winners }: Values): Outputs {
  const { operation, channels, kernel } = problem;
  const [sizes, count] = [windowSizes(problem), windowCount(problem)];
  const gradX = new Float64Array(mapSize(problem));
  for (let window = 0; window < count; window++) {
    forEachTap(sizes, window, (tap, pixel) => {
      for (let channel = 0, at = window * channels; channel < channels; channel++, at++) {
        const share = operation === 'mean' ? 1 / (kernel[0] * kernel[1]) : Number(winners[at] === tap);
        gradX[pixel * channels + channel] += share * gradOut[at];
      }
    });
  }
  return { gradX };
}
