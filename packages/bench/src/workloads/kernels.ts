import { attentionReference, layerNormReference, matmulReference } from '@deixis/kernels/testing';
import { attention, layerNorm, matmul, type Tensor } from '@deixis/runtime';
import { floats, prepared, upload } from './arrays.js';
import { mapValues, type Program, type Values, type Workload } from './workload.js';

interface KernelCall extends Pick<Program, 'forward'>, Pick<Workload, 'flops' | 'needs'> {
  /** A shape stands for random values. */
  weights?: Record<string, number[]>;
  inputs: Record<string, number[] | Values>;
  /** By default the peers get the weights as Deixis does. */
  forPeers?(weight: Values): Values;
  outputSize: number;
  reference(arrays: Record<string, Float32Array>): ArrayLike<number>;
  deixis(tensors: Record<string, Tensor>): Tensor;
}

export function kernelWorkload({
  flops,
  needs,
  forward,
  forPeers = (weight) => weight,
  ...call
}: KernelCall): Workload {
  let seed = 0;
  const [weights, inputs] = [call.weights ?? {}, call.inputs].map((shapes) =>
    mapValues(shapes, (shape) => (Array.isArray(shape) ? floats(++seed, shape) : shape)),
  );
  const arrays = { ...weights, ...inputs };
  return {
    flops,
    needs,
    bytes: 4 * Object.values(arrays).reduce((words, { data }) => words + data.length, call.outputSize),
    reference: () => call.reference(mapValues(arrays, ({ data }) => data as Float32Array)),
    deixis(rt) {
      const tensors = upload(rt, arrays);
      return prepared(rt, () => call.deixis(tensors), Object.values(tensors));
    },
    program: () => ({ weights: mapValues(weights, forPeers), inputs, forward }),
  };
}

export function matmulWorkload(m: number, k: number, n: number): Workload {
  return kernelWorkload({
    flops: 2 * m * k * n,
    inputs: { a: [1, m, k] },
    weights: { b: [k, n] },
    outputSize: m * n,
    reference: (arrays) => matmulReference({ m, k, n }, arrays).out,
    deixis: ({ a, b }) => matmul(a, b),
    forward: (ops, { a, b }) => ops.dense(a, b),
  });
}

export function layerNormWorkload(rows: number, columns: number): Workload {
  const eps = 1e-5;
  return kernelWorkload({
    inputs: { x: [1, rows, columns] },
    weights: { weight: [columns], bias: [columns] },
    outputSize: rows * columns,
    reference: (arrays) => layerNormReference({ rows, columns, eps, weight: true, bias: true }, arrays).out,
    deixis: ({ x, weight, bias }) => layerNorm(x, { weight, bias, eps }),
    forward: (ops, { x, weight, bias }) => ops.layerNorm(x, { weight, bias, eps }),
  });
}

export function attentionWorkload(
  batch: number,
  heads: number,
  queries: number,
  keys: number,
  headSize: number,
): Workload {
  const width = heads * headSize;
  const outputSize = batch * queries * width;
  return kernelWorkload({
    flops: 4 * outputSize * keys,
    inputs: { q: [batch, queries, width], k: [batch, keys, width], v: [batch, keys, width] },
    outputSize,
    reference: (arrays) => attentionReference({ batch, heads, queries, keys, headSize }, arrays).out,
    deixis: ({ q, k, v }) => attention(q, k, v, { heads }),
    forward: (ops, { q, k, v }) => ops.attention(q, k, v, { heads }),
  });
}
