import { type Shape, sizeOf } from '../core/shape.js';
import type { Outputs, Values } from '../testing/suite.js';
import type { CopyProblem, View } from './plan.js';

/** Where the `index`-th element of the shape lies. */
export function placeOf(index: number, shape: Shape, view?: View): number {
  if (!view) return index;
  let place = view.offset ?? 0;
  for (let dim = shape.length - 1, rest = index; dim >= 0; dim--) {
    place += (rest % shape[dim]) * view.strides[dim];
    rest = Math.floor(rest / shape[dim]);
  }
  return place;
}

export function copyReference({ shape, from, to }: CopyProblem, inputs: Values): Outputs {
  const out = to ? Int32Array.from(inputs.out) : new Int32Array(sizeOf(shape));
  for (let i = 0; i < sizeOf(shape); i++) out[placeOf(i, shape, to)] = inputs.x[placeOf(i, shape, from)];
  return { out };
}
