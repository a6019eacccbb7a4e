import { type Shape, sizeOf } from '@deixis/kernels';
import { checkShape } from '../runtime.js';
import { record } from '../tape.js';
import { checkUnpacked, type DType, type Tensor } from '../tensor.js';
import { resolveDim, show } from './checks.js';

/** The same memory, with no gradient. */
export function detach<Type extends DType>(x: Tensor<Type>): Tensor<Type> {
  return x.runtime.view(x.memory, x.shape, x.dtype);
}

/** The same memory under another shape, in which one size may be −1. */
export function reshape<Type extends DType>(x: Tensor<Type>, shape: Shape): Tensor<Type> {
  const free = shape.indexOf(-1);
  const filled = free < 0 ? shape : shape.with(free, x.size / -sizeOf(shape));
  if (sizeOf(filled) !== x.size || !filled.every((size) => Number.isInteger(size) && size >= 0)) {
    throw new RangeError(`reshape: ${show(x.shape)} does not fit ${show(shape)}`);
  }
  checkShape(filled);
  if (filled.at(-1) !== x.shape.at(-1)) checkUnpacked('A reshape of the last dimension', x);
  return record(x.runtime.view(x.memory, filled, x.dtype), [x], [], (grad) => [reshape(grad, x.shape)]);
}

/** Drops `dim` if its size is 1; by default, every such dimension. */
export function squeeze<Type extends DType>(x: Tensor<Type>, dim?: number): Tensor<Type> {
  const only = dim === undefined ? undefined : resolveDim('squeeze', dim, x.shape.length);
  return reshape(
    x,
    x.shape.filter((size, i) => size !== 1 || i !== (only ?? i)),
  );
}

export function unsqueeze<Type extends DType>(x: Tensor<Type>, dim: number): Tensor<Type> {
  return reshape(x, x.shape.toSpliced(resolveDim('unsqueeze', dim, x.shape.length + 1), 0, 1));
}
