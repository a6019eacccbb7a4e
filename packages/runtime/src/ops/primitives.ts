/** Launches that many operations and backward passes share. None records a gradient. */
import {
  type ElementwiseOperation,
  elementwiseKernel,
  type ReduceProblem,
  reduceKernel,
  type Shape,
  sizeOf,
} from '@deixis/kernels';
import type { Tensor } from '../tensor.js';
import { broadcastShapes, checkType } from './checks.js';

/** Applies a function of elementwise/operations.wgsl, with broadcasting. */
export function map(operation: ElementwiseOperation, ...operands: (Tensor | number)[]): Tensor<'f32'> {
  const [a, b, c] = operands.map((operand) => (typeof operand === 'number' ? undefined : operand));
  const tensors = operands.filter((operand) => typeof operand !== 'number');
  if (tensors.length === 0 || tensors.some((tensor) => !tensor)) throw new TypeError(`${operation} expects a tensor`);
  checkType(operation, 'f32', ...tensors);
  const shape = broadcastShapes(
    operation,
    tensors.map((tensor) => tensor.shape),
  );
  const out = tensors[0].runtime.empty(shape);
  const inputs = operands.map((operand) => (typeof operand === 'number' ? operand : operand.shape));
  out.runtime.launch(elementwiseKernel, { operation, shape, inputs }, { a, b, c, out });
  return out;
}

export interface ReduceOptions {
  operation?: ReduceProblem['operation'];
  /** A tensor of the same shape to multiply by first. */
  factor?: Tensor;
  scale?: number;
}

/** Reduces to `shape`, which broadcasts to the shape of `x`: with a sum, the backward pass of broadcasting. */
export function reduceTo(
  x: Tensor,
  shape: Shape,
  { operation = 'sum', factor, scale = 1 }: ReduceOptions = {},
): Tensor<'f32'> {
  const { runtime } = x;
  const kept = x.shape.map((_, dim) => shape[dim - x.shape.length + shape.length] ?? 1);
  const end = x.shape.findLastIndex((size, dim) => size !== kept[dim]) + 1;
  if (end === 0 && !factor && scale === 1) return runtime.view(x.memory, shape, 'f32');

  // One launch takes the last run of neighbouring dimensions.
  const start = kept.findLastIndex((size, dim) => dim < end && size !== 1) + 1;
  const [outer, length, inner] = [x.shape.slice(0, start), x.shape.slice(start, end), x.shape.slice(end)].map(sizeOf);
  return runtime.scope(() => {
    const out = runtime.empty(x.shape.map((size, dim) => (dim < start ? size : kept[dim])));
    runtime.launch(reduceKernel, { operation, outer, length, inner, factor: !!factor, scale }, { x, factor, out });
    return reduceTo(out, shape, { operation });
  });
}
