import { attentionReference, layerNormReference, matmulReference } from '@deixis/kernels/testing';
import { attention, layerNorm, matmul, type Tensor } from '@deixis/runtime';
import { floats, prepared, upload } from './arrays.js';
import { mapValues, type Program, type Workload } from './workload.js';

interface KernelCall extends Pick<Program, 'forward'> {
  flops?: number;
  weights?: Record<string, number[]>;
  inputs: Record<string, number[]>;
  outputSize: number;
  reference(arrays: Record<string, Float32Array>): ArrayLike<number>;
  deixis(tensors: Record<string, Tensor>): Tensor;
}

function kernelWorkload({ flops, forward, ...call }: KernelCall): Workload {
  let seed = 0;
  const [weights, inputs] = [call.weights ?? {}, call.inputs].map((shapes) =>
    mapValues(shapes, (shape) => floats(++seed, shape)),
  );
  const arrays = { ...weights, ...inputs };
  return {
    flops,
    bytes: 4 * Object.values(arrays).reduce((words, { data }) => words + data.length, call.outputSize),
    reference: () => call.reference(mapValues(arrays, ({ data }) => data as Float32Array)),
    deixis(rt) {
      const tensors = upload(rt, arrays);
      return prepared(rt, () => call.deixis(tensors), Object.values(tensors));
    },
    program: () => ({ weights, inputs, forward }),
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

const bySizes: Record<string, (...sizes: number[]) => Workload> = {
  matmul: matmulWorkload,
  layerNorm: layerNormWorkload,
  attention: attentionWorkload,
};

/** `sizes` is written as in `128x768x768`. */
export function shapeWorkload(kernel: string, sizes: string): (() => Workload) | undefined {
  if (!Object.hasOwn(bySizes, kernel) || !/^[\dx]+$/.test(sizes)) return undefined;
  return () => bySizes[kernel](...sizes.split('x').map(Number));
}
