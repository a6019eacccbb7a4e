import {
  type DeformableAttentionProblem,
  deformableAttentionBackwardKernel,
  deformableAttentionKernel,
  MAX_DEFORMABLE_LEVELS,
  type Shape,
  sizeOf,
} from '@deixis/kernels';
import { record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkOperandShape, checkType, show } from './checks.js';

function sampleMaps(
  problem: DeformableAttentionProblem,
  shape: Shape,
  operands: { value: Tensor; locations: Tensor; weights?: Tensor },
): Tensor<'f32'> {
  const { runtime } = operands.value;
  const inputs = [operands.value, operands.locations, operands.weights];
  const out = runtime.empty(shape);
  runtime.launch(deformableAttentionKernel, problem, { ...operands, out });
  return record(out, inputs, inputs, (gradOut) => {
    const [gradValue, gradLocations, gradWeights] = inputs.map((input) => input && runtime.empty(input.shape));
    const gradients = { gradValue, gradLocations, gradWeights };
    runtime.launch(deformableAttentionBackwardKernel, problem, { ...operands, gradOut, ...gradients });
    return Object.values(gradients);
  });
}

/**
 * Deformable DETR's multi-scale attention: [batch, queries, heads × size]. `value` [batch, pixels, heads, size] holds
 * maps of the given heights and widths, one after another. Each is sampled at `locations` [batch, queries, heads, levels,
 * points, 2], x and y from 0 to 1, and the samples are summed by `weights` [batch, queries, heads, levels, points].
 */
export function deformableAttention(
  value: Tensor,
  locations: Tensor,
  weights: Tensor,
  { shapes }: { shapes: readonly Shape[] },
): Tensor<'f32'> {
  const name = 'deformableAttention';
  checkType(name, 'f32', value, locations, weights);
  const isMap = (shape: Shape): boolean =>
    shape.length === 2 && shape.every((side) => Number.isInteger(side) && side > 0);
  if (!(shapes?.length > 0 && shapes.length <= MAX_DEFORMABLE_LEVELS && shapes.every(isMap)))
    throw new RangeError(
      `${name}: shapes must be 1 to ${MAX_DEFORMABLE_LEVELS} heights and widths; got ${JSON.stringify(shapes)}`,
    );
  if (weights.shape.length !== 5)
    throw new RangeError(
      `${name}: weights must be [batch, queries, heads, levels, points]; got ${show(weights.shape)}`,
    );
  const [batch, queries, heads, , points] = weights.shape;
  const headSize = value.shape.at(-1) || 1;
  const pixels = shapes.reduce((total, shape) => total + sizeOf(shape), 0);
  checkOperandShape(name, 'value', value, [batch, pixels, heads, headSize]);
  checkOperandShape(name, 'weights', weights, [batch, queries, heads, shapes.length, points]);
  checkOperandShape(name, 'locations', locations, [...weights.shape, 2]);
  const problem = { batch, queries, heads, headSize, levels: shapes, points };
  return sampleMaps(problem, [batch, queries, heads * headSize], { value, locations, weights });
}

/** Bilinear samples of the NHWC map `x` at `grid` [batch, height, width, 2], x and y from −1 to 1. Outside it is zero. */
export function gridSample(
  x: Tensor,
  grid: Tensor,
  { alignCorners = false }: { alignCorners?: boolean } = {},
): Tensor<'f32'> {
  checkType('gridSample', 'f32', x, grid);
  if (x.shape.length !== 4 || x.shape.slice(1).includes(0))
    throw new RangeError(
      `gridSample: the map must be [batch, height, width, channels], not empty; got ${show(x.shape)}`,
    );
  const [batch, height, width, channels] = x.shape;
  const [, rows = 1, columns = 1] = grid.shape;
  checkOperandShape('gridSample', 'grid', grid, [batch, rows, columns, 2]);
  const problem = {
    batch,
    queries: rows * columns,
    heads: 1,
    headSize: channels,
    levels: [[height, width]],
    points: 1,
  };
  const shape = [batch, rows, columns, channels];
  return sampleMaps({ ...problem, grid: alignCorners ? 'centres' : 'edges' }, shape, { value: x, locations: grid });
}
