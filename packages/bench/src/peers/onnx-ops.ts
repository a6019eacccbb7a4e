import { type AttentionOptions, causalMask, mapValues, type Ops, type Program } from '../workloads/workload.js';
import { OnnxGraph } from './onnx-graph.js';

interface Value {
  name: string;
  shape: readonly number[];
  /** A dense layer's bias, not yet added: most fused operators take it as an input. */
  bias?: string;
}

export interface OnnxModel {
  graph: OnnxGraph;
  output: Value;
}

/** From this many queries on, MultiHeadAttention runs its flash kernel on WebGPU. */
const FLASH_QUERIES = 32;

/** The fused operators that onnxruntime's transformer optimiser produces. */
function fusedOps(graph: OnnxGraph, flash: boolean): Ops<Value> {
  const whole = ({ name, bias }: Value): string => (bias ? graph.node('Add', [name, bias]) : name);
  const ints = (...values: number[]): string => graph.constant(BigInt64Array.from(values, BigInt), [values.length]);
  const byHead = (x: Value, heads: number, perm = [0, 2, 1, 3]): string =>
    graph.node('Transpose', [graph.node('Reshape', [whole(x), ints(0, 0, heads, -1)])], { perm });

  function plainAttention(q: Value, k: Value, v: Value, { heads, causal }: AttentionOptions<Value>): string {
    const [, length, width] = q.shape;
    const products = graph.node('MatMul', [byHead(q, heads), byHead(k, heads, [0, 2, 3, 1])]);
    let scores = graph.node('Mul', [products, graph.constant(Float32Array.of((width / heads) ** -0.5), [])]);
    if (causal) scores = graph.node('Add', [scores, graph.weight(causalMask(length))]);
    const attended = graph.node('MatMul', [graph.node('Softmax', [scores]), byHead(v, heads)]);
    return graph.node('Reshape', [graph.node('Transpose', [attended], { perm: [0, 2, 1, 3] }), ints(0, 0, -1)]);
  }

  return {
    dense: (x, weight, bias) => ({
      name: graph.node('MatMul', [whole(x), weight.name]),
      shape: x.shape.with(-1, weight.shape[1]),
      bias: bias?.name,
    }),
    gelu: ({ name, bias = '', shape }, approximate) => ({
      name: graph.node(approximate === 'tanh' ? 'contrib.FastGelu' : 'contrib.BiasGelu', [name, bias]),
      shape,
    }),
    layerNorm(x, { weight, bias, eps: epsilon, residual }) {
      const affine = [weight.name, bias.name];
      const name = residual
        ? graph.node('contrib.SkipLayerNormalization', [x.name, whole(residual), ...affine, x.bias ?? ''], { epsilon })
        : graph.node('LayerNormalization', [whole(x), ...affine], { epsilon });
      return { name, shape: x.shape };
    },
    attention(q, k, v, { heads, causal, past = [] }) {
      if (!flash && q.shape[1] >= FLASH_QUERIES)
        return { name: plainAttention(q, k, v, { heads, causal }), shape: q.shape };
      // Both are of constants, so they are folded at load.
      const biases = [q, k, v].flatMap(({ bias }) => bias ?? []);
      const bias = biases.length ? graph.node('Concat', biases, { axis: 0 }) : '';
      const cache = past.map((x) => byHead(x, heads));
      const inputs = [q.name, k.name, v.name, bias, '', '', ...cache];
      const attributes = { num_heads: heads, unidirectional: Number(causal ?? false) };
      const [name] = graph.nodeWithOutputs(1 + cache.length, 'contrib.MultiHeadAttention', inputs, attributes);
      return { name, shape: q.shape };
    },
    embedding: (ids, table) => ({
      name: graph.node('Gather', [table.name, ids.name]),
      shape: [...ids.shape, table.shape[1]],
    }),
    add: (a, b) => ({ name: graph.node('Add', [whole(a), whole(b)]), shape: a.shape }),
    scale: (x, factor) => ({
      name: graph.node('Mul', [whole(x), graph.constant(Float32Array.of(factor), [])]),
      shape: x.shape,
    }),
    narrow: (x, axis, start, length) => ({
      name: graph.node('Slice', [whole(x), ints(start), ints(start + length), ints(axis)]),
      shape: x.shape.with(axis, length),
    }),
    split: (x, parts) =>
      graph
        .nodeWithOutputs(parts, 'Split', [whole(x)], { axis: -1 })
        .map((name) => ({ name, shape: x.shape.with(-1, x.shape[2] / parts) })),
    concat: (parts, axis) => ({
      name: graph.node('Concat', parts.map(whole), { axis }),
      shape: parts[0].shape.with(
        axis,
        parts.reduce((length, { shape }) => length + shape[axis], 0),
      ),
    }),
  };
}

/** Without `flash`, long attention is written out in standard operators. */
export function toOnnx({ weights, inputs, forward }: Program, { flash }: { flash: boolean }): OnnxModel {
  const graph = new OnnxGraph();
  const output = forward(fusedOps(graph, flash), {
    ...mapValues(weights, (values) => ({ name: graph.weight(values), shape: values.shape })),
    ...mapValues(inputs, (values, name) => ({ name: graph.input(name, values), shape: values.shape })),
  });
  return { graph, output };
}
