import { deformableAttentionReference, Random } from '@deixis/kernels/testing';
import {
  cat,
  deformableAttention,
  gridSample,
  mul,
  narrow,
  type Runtime,
  replay,
  reshape,
  select,
  sub,
  sum,
  type Tensor,
  transpose,
} from '@deixis/runtime';
import { floats, prepared, upload } from './arrays.js';
import { mapValues, type Prepared, type Workload } from './workload.js';

const [HEADS, HEAD_SIZE, LEVELS, POINTS] = [8, 32, 4, 4];

/** The steps that transformers takes when it has no fused kernel. */
const fromGridSampling: typeof deformableAttention = (value, locations, weights, { shapes }) => {
  const [batch, queries, heads, , points] = weights.shape;
  const byHead = (x: Tensor, shape: readonly number[]): Tensor =>
    reshape(transpose(x, 1, 2), [batch * heads, ...shape]);
  const grids = sub(mul(locations, 2), 1);
  let start = 0;
  const samples = shapes.map(([height, width], level) => {
    const map = byHead(narrow(value, 1, start, height * width), [height, width, -1]);
    start += height * width;
    return gridSample(map, byHead(select(grids, 3, level), [queries, points, 2]));
  });
  const summed = sum(mul(cat(samples, { dim: 2 }), byHead(weights, [queries, -1, 1])), { dim: 2 });
  return reshape(transpose(reshape(summed, [batch, heads, queries, -1]), 1, 2), [batch, queries, -1]);
};

/** A Deformable DETR encoder's attention, whose finest map has this size: every pixel of the four levels is a query. */
export function deformableWorkload(height: number, width: number): Workload {
  const shapes = Array.from({ length: LEVELS }, (_, level) =>
    [height, width].map((side) => Math.ceil(side / 2 ** level)),
  );
  const queries = shapes.reduce((pixels, shape) => pixels + shape[0] * shape[1], 0);
  const samples = [1, queries, HEADS, LEVELS, POINTS];
  const weights = floats(1, samples);
  const inputs = {
    value: floats(2, [1, queries, HEADS, HEAD_SIZE]),
    locations: { shape: [...samples, 2], data: new Random(3).floats(2 * weights.data.length, 0.5, 0.5) },
    weights,
  };
  const preparing =
    (attend: typeof deformableAttention) =>
    (rt: Runtime): Prepared => {
      const { value, locations, weights } = upload(rt, inputs);
      const call = replay(rt, (...operands: [Tensor, Tensor, Tensor]) => attend(...operands, { shapes }));
      return prepared(rt, () => call(value, locations, weights), [call, value, locations, weights]);
    };
  const problem = { batch: 1, queries, heads: HEADS, headSize: HEAD_SIZE, levels: shapes, points: POINTS };
  return {
    bytes: 4 * (2 * inputs.value.data.length + 3 * weights.data.length),
    reference: () =>
      deformableAttentionReference(
        problem,
        mapValues(inputs, ({ data }) => data),
      ).out,
    deixis: preparing(deformableAttention),
    alternatives: { 'composed from gridSample': preparing(fromGridSampling) },
  };
}
