import { copyKernel, type Shape, stridesOf } from '@deixis/kernels';
import { record } from '../tape.js';
import { checkUnpacked, type DType, type Tensor } from '../tensor.js';
import { checkType, resolveDim, sameShape, show } from './checks.js';
import { reduceTo } from './primitives.js';
import { squeeze } from './views.js';

function gather<Type extends DType>(x: Tensor<Type>, shape: Shape, strides: Shape, offset = 0): Tensor<Type> {
  checkUnpacked('A layout operation', x);
  const out = x.runtime.empty(shape, x.dtype);
  x.runtime.launch(copyKernel, { shape, from: { strides, offset } }, { x, out });
  return out;
}

function paste(x: Tensor, out: Tensor, dim: number, start: number): void {
  const strides = stridesOf(out.shape);
  x.runtime.launch(copyKernel, { shape: x.shape, to: { strides, offset: start * strides[dim] } }, { x, out });
}

export function clone<Type extends DType>(x: Tensor<Type>): Tensor<Type> {
  return record(gather(x, x.shape, stridesOf(x.shape)), [x], [], (grad) => [grad]);
}

export function permute<Type extends DType>(x: Tensor<Type>, dims: readonly number[]): Tensor<Type> {
  const order = dims.map((dim) => resolveDim('permute', dim, x.shape.length));
  const inverse = x.shape.map((_, dim) => order.indexOf(dim));
  if (order.length !== inverse.length || inverse.includes(-1)) {
    throw new RangeError(`permute: ${show(dims)} does not name each dimension of ${show(x.shape)} once`);
  }
  const reordered = (values: Shape): Shape => order.map((dim) => values[dim]);
  const out = gather(x, reordered(x.shape), reordered(stridesOf(x.shape)));
  return record(out, [x], [], (grad) => [permute(grad, inverse)]);
}

export function transpose<Type extends DType>(x: Tensor<Type>, dim0 = -2, dim1 = -1): Tensor<Type> {
  const [a, b] = [dim0, dim1].map((dim) => resolveDim('transpose', dim, x.shape.length));
  return permute(
    x,
    x.shape.map((_, dim) => (dim === a ? b : dim === b ? a : dim)),
  );
}

/** Repeats dimensions of size 1, and adds leading ones. A size of −1 keeps the dimension as it is. */
export function expand<Type extends DType>(x: Tensor<Type>, shape: Shape): Tensor<Type> {
  const added = shape.length - x.shape.length;
  const filled = shape.map((size, dim) => (size === -1 ? (x.shape[dim - added] ?? size) : size));
  if (added < 0 || x.shape.some((size, dim) => size !== 1 && size !== filled[dim + added])) {
    throw new RangeError(`expand: ${show(x.shape)} does not broadcast to ${show(shape)}`);
  }
  return record(gather(x, filled, stridesOf(x.shape, filled)), [x], [], (grad) => [reduceTo(grad, x.shape)]);
}

/** `x` itself if it has the shape already, so call it inside a scope. */
export function broadcastTo(x: Tensor, shape: Shape): Tensor {
  return sameShape(x.shape, shape) ? x : expand(x, shape);
}

export function narrow<Type extends DType>(x: Tensor<Type>, dim: number, start: number, length: number): Tensor<Type> {
  const along = resolveDim('narrow', dim, x.shape.length);
  const first = start < 0 ? start + x.shape[along] : start;
  if (!Number.isInteger(first) || first < 0 || length < 0 || first + length > x.shape[along]) {
    throw new RangeError(`narrow: dimension ${dim} of ${show(x.shape)} has no ${length} elements from ${start}`);
  }
  const strides = stridesOf(x.shape);
  return record(gather(x, x.shape.with(along, length), strides, first * strides[along]), [x], [], (grad) => {
    const padded = x.runtime.zeros(x.shape);
    paste(grad, padded, along, first);
    return [padded];
  });
}

export function select<Type extends DType>(x: Tensor<Type>, dim: number, index: number): Tensor<Type> {
  return x.runtime.scope(() => squeeze(narrow(x, dim, index, 1), dim));
}

export function cat<Type extends DType>(
  tensors: readonly Tensor<Type>[],
  { dim = 0 }: { dim?: number } = {},
): Tensor<Type> {
  const [first] = tensors;
  if (!first) throw new RangeError('cat needs at least one tensor');
  checkUnpacked('cat', first);
  checkType('cat', first.dtype, ...tensors);
  const along = resolveDim('cat', dim, first.shape.length);
  const parts = [...tensors];
  let total = 0;
  const starts = parts.map(({ shape }) => {
    if (!sameShape(shape, first.shape.with(along, shape[along]))) {
      throw new RangeError(`cat: ${show(first.shape)} and ${show(shape)} differ outside dimension ${dim}`);
    }
    total += shape[along];
    return total - shape[along];
  });
  const out = first.runtime.empty(first.shape.with(along, total), first.dtype);
  for (const [i, part] of parts.entries()) paste(part, out, along, starts[i]);
  return record(out, parts, [], (grad, needed) =>
    parts.map(({ shape }, i) => needed[i] && narrow(grad, along, starts[i], shape[along])),
  );
}
