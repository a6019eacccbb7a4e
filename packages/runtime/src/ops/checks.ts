import type { Shape } from '@deixis/kernels';
import { type DType, Tensor } from '../tensor.js';

export function show(shape: Shape): string {
  return `[${shape.join(', ')}]`;
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((size, i) => size === b[i]);
}

/** Optional operands that were left out pass. */
export function checkType(operation: string, dtype: DType, ...tensors: (Tensor | undefined)[]): void {
  for (const tensor of tensors) {
    if (tensor === undefined || (tensor instanceof Tensor && tensor.dtype === dtype)) continue;
    throw new TypeError(
      `${operation} expects an ${dtype} tensor, not ${tensor instanceof Tensor ? tensor.dtype : typeof tensor}`,
    );
  }
}

export function checkOperandShape(operation: string, name: string, tensor: Tensor | undefined, shape: Shape): void {
  if (tensor && !sameShape(tensor.shape, shape)) {
    throw new RangeError(`${operation}: ${name} has shape ${show(tensor.shape)}, and should have ${show(shape)}`);
  }
}

export function checkChoice(
  operation: string,
  name: string,
  value: string | undefined,
  choices: readonly string[],
): void {
  if (value !== undefined && !choices.includes(value)) {
    throw new RangeError(`${operation}: ${name} must be one of ${choices.join(', ')}; got "${value}"`);
  }
}

export function checkProbability(operation: string, p: number): void {
  if (!(p >= 0 && p <= 1))
    throw new RangeError(`${operation}: the dropout probability must be between 0 and 1; got ${p}`);
}

/** Only uploaded indices can be checked here. Among those computed on the GPU, a bad one gives NaN. */
export function checkIndices(operation: string, indices: Tensor, count: number, ignored?: number): void {
  const check = (integers?: Int32Array): void => {
    const bad = integers?.find((index) => (index < 0 || index >= count) && index !== ignored);
    if (bad !== undefined) throw new RangeError(`${operation}: index ${bad} is outside 0 to ${count - 1}`);
  };
  check(indices.memory.integers);
  indices.runtime.recorder?.checked(indices.memory, check);
}

/** Counts a negative dimension from the end. */
export function resolveDim(operation: string, dim: number, rank: number): number {
  if (!Number.isInteger(dim) || dim < -rank || dim >= rank) {
    throw new RangeError(`${operation}: a tensor with ${rank} dimensions has no dimension ${dim}`);
  }
  return dim < 0 ? dim + rank : dim;
}

export function broadcastShapes(operation: string, shapes: Shape[]): Shape {
  const rank = Math.max(...shapes.map(({ length }) => length));
  return Array.from({ length: rank }, (_, dim) =>
    shapes.reduce((size, shape) => {
      const own = shape[dim - rank + shape.length] ?? 1;
      if (own !== size && own !== 1 && size !== 1) {
        throw new RangeError(`${operation}: the shapes ${shapes.map(show).join(' and ')} do not broadcast`);
      }
      return own === 1 ? size : own;
    }, 1),
  );
}
