import { type Shape, sizeOf } from '@deixis/kernels';
import { record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkType, resolveDim, show } from './checks.js';
import { div, maximum, mul, sqrt } from './elementwise.js';
import { expand } from './layout.js';
import { map, reduceTo } from './primitives.js';
import { reshape } from './views.js';

export interface ReductionOptions {
  /** By default, all dimensions. */
  dim?: number | readonly number[];
  keepdim?: boolean;
}

/** `reduce` gets the result's shape with the reduced dimensions kept, and how many elements go into each result. */
function reduction(
  operation: string,
  x: Tensor,
  options: ReductionOptions,
  reduce: (kept: Shape, count: number) => Tensor<'f32'>,
): Tensor<'f32'> {
  checkType(operation, 'f32', x);
  if (typeof options !== 'object' || Array.isArray(options))
    throw new TypeError(`${operation} takes its dimension as { dim }`);
  const dims =
    options.dim === undefined
      ? undefined
      : [options.dim].flat().map((dim) => resolveDim(operation, dim, x.shape.length));
  const isReduced = (_: number, dim: number): boolean => dims?.includes(dim) ?? true;
  const kept = x.shape.map((size, dim) => (isReduced(size, dim) ? 1 : size));
  const shape = options.keepdim ? kept : x.shape.filter((size, dim) => !isReduced(size, dim));
  return x.runtime.scope(() => reshape(reduce(kept, sizeOf(x.shape.filter(isReduced))), shape));
}

function scaledSum(x: Tensor, kept: Shape, scale: number): Tensor<'f32'> {
  return record(reduceTo(x, kept, { scale }), [x], [], (grad) => [
    expand(scale === 1 ? grad : mul(grad, scale), x.shape),
  ]);
}

export function sum(x: Tensor, options: ReductionOptions = {}): Tensor<'f32'> {
  return reduction('sum', x, options, (kept) => scaledSum(x, kept, 1));
}

export function mean(x: Tensor, options: ReductionOptions = {}): Tensor<'f32'> {
  return reduction('mean', x, options, (kept, count) => scaledSum(x, kept, 1 / count));
}

/** Equal maxima share the gradient. */
export function amax(x: Tensor, options: ReductionOptions = {}): Tensor<'f32'> {
  return reduction('amax', x, options, (kept, count) => {
    if (count === 0) throw new RangeError(`amax: ${show(x.shape)} is empty along the reduced dimension`);
    const out = reduceTo(x, kept, { operation: 'max' });
    return record(out, [x], [x, out], (grad) => {
      const isMaximum = map('equal', x, out);
      return [mul(isMaximum, div(grad, reduceTo(isMaximum, kept)))];
    });
  });
}

/** Scales to unit length along `dim`. */
export function normalize(x: Tensor, { dim = -1, eps = 1e-12 }: { dim?: number; eps?: number } = {}): Tensor<'f32'> {
  return x.runtime.scope(() => div(x, maximum(sqrt(sum(mul(x, x), { dim, keepdim: true })), eps)));
}
