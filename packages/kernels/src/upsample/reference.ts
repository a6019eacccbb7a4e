import { mapSize } from '../common/windows/reference.js';
import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { UpsampleProblem } from './plan.js';

function nearest(position: number, size: number, outSize: number): number {
  return Math.min(Math.floor(Math.fround(position * Math.fround(size / outSize))), size - 1);
}

/** For each element of `out`, the one of `x` that it copies. */
function sourcesOf({ batch, height, width, channels, outHeight, outWidth }: UpsampleProblem): Float64Array {
  return tabulate(batch * outHeight * outWidth * channels, (index) => {
    const pixel = Math.floor(index / channels);
    const line = Math.floor(pixel / outWidth);
    const y = Math.floor(line / outHeight) * height + nearest(line % outHeight, height, outHeight);
    return (y * width + nearest(pixel % outWidth, width, outWidth)) * channels + (index % channels);
  });
}

export function upsampleReference(problem: UpsampleProblem, { x, residual }: Values): Outputs {
  return { out: sourcesOf(problem).map((source, i) => x[source] + (problem.residual ? residual[i] : 0)) };
}

export function upsampleBackwardReference(problem: UpsampleProblem, { gradOut }: Values): Outputs {
  const gradX = new Float64Array(mapSize(problem));
  for (const [i, source] of sourcesOf(problem).entries()) gradX[source] += gradOut[i];
  return { gradX };
}
