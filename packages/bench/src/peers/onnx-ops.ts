import {
  type AttentionOptions,
  causalMask,
  mapValues,
  type Ops,
  type Program,
  type Values,
} from '../workloads/workload.js';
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

const ACTIVATIONS = { relu: 'Relu', sigmoid: 'Sigmoid', elu: 'Elu', 'quick-gelu': 'contrib.QuickGelu' };

function withBias(graph: OnnxGraph, { name, bias }: Value): string {
  return bias ? graph.node('Add', [name, bias]) : name;
}

/** Standard operators, on NCHW maps. onnxruntime itself fuses them, and turns the maps to NHWC for WebGPU. */
function visionOps(graph: OnnxGraph): Pick<Ops<Value>, 'conv2d' | 'maxPool' | 'tokens' | 'roiAlign' | 'nms'> {
  const windows = ([height, width]: readonly number[], side: number, stride: number, padding: number): number[] =>
    [height, width].map((size) => Math.floor((size + 2 * padding - side) / stride) + 1);
  return {
    conv2d(map, filter, { bias, stride, padding, activation }) {
      const [filters, , side] = filter.shape;
      const attributes = { kernel_shape: [side, side], strides: [stride, stride], pads: Array(4).fill(padding) };
      const name = graph.node('Conv', [map.name, filter.name, ...(bias ? [bias.name] : [])], attributes);
      const shape = [map.shape[0], filters, ...windows(map.shape.slice(2), side, stride, padding)];
      return { name: activation ? graph.node('Relu', [name]) : name, shape };
    },
    maxPool: ({ name, shape }) => ({
      name: graph.node('MaxPool', [name], { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] }),
      shape: [...shape.slice(0, 2), ...windows(shape.slice(2), 3, 2, 1)],
    }),
    tokens({ name, shape: [batch, channels, height, width] }) {
      const shape = [batch, height * width, channels];
      return {
        name: graph.node('Reshape', [graph.node('Transpose', [name], { perm: [0, 2, 3, 1] }), graph.ints(...shape)]),
        shape,
      };
    },
    roiAlign(map, boxes, { outputSize: side, spatialScale, samplingRatio }) {
      const [count] = boxes.shape;
      const attributes = {
        output_height: side,
        output_width: side,
        spatial_scale: spatialScale,
        sampling_ratio: samplingRatio,
      };
      const name = graph.node('RoiAlign', [map.name, boxes.name, graph.ints(...Array(count).fill(0))], attributes);
      return { name, shape: [count, map.shape[1], side, side] };
    },
    nms(boxes, scores, { iouThreshold, maxOutputs }) {
      const batched = [
        graph.node('Unsqueeze', [boxes.name, graph.ints(0)]),
        graph.node('Unsqueeze', [scores.name, graph.ints(0, 1)]),
      ];
      const limits = [graph.ints(maxOutputs), graph.constant(Float32Array.of(iouThreshold), [1])];
      const indices = graph.node('Gather', [graph.node('NonMaxSuppression', [...batched, ...limits]), graph.ints(2)], {
        axis: 1,
      });
      return { name: graph.node('Cast', [indices], { to: 1 }), shape: [maxOutputs, 1] };
    },
  };
}

/** The fused operators that onnxruntime's transformer optimiser produces. */
function fusedOps(graph: OnnxGraph, flash: boolean): Ops<Value> {
  const whole = (x: Value): string => withBias(graph, x);
  const ints = (...values: number[]): string => graph.ints(...values);
  const activate: Ops<Value>['activate'] = (x, activation) => ({
    name: graph.node(ACTIVATIONS[activation], [whole(x)]),
    shape: x.shape,
  });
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
    ...visionOps(graph),
    activate,
    dense(x, weight, bias, activation) {
      const name = graph.node('MatMul', [whole(x), weight.name]);
      const product = { name, shape: x.shape.with(-1, weight.shape[1]), bias: bias?.name };
      return activation ? activate(product, activation) : product;
    },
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
    mul: (a, b) => ({ name: graph.node('Mul', [whole(a), whole(b)]), shape: a.shape }),
    mean: (x, axis) => ({ name: graph.node('ReduceMean', [whole(x)], { axes: [axis] }), shape: x.shape.with(axis, 1) }),
    normalize(x) {
      const name = whole(x);
      return { name: graph.node('Div', [name, graph.node('ReduceL2', [name], { axes: [-1] })]), shape: x.shape };
    },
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
  function input(values: Values, label: string): Value {
    const { shape } = values;
    const name = graph.input(label, values);
    if (shape.length < 4) return { name, shape };
    // This cancels against the transpose that onnxruntime adds, so on WebGPU it costs nothing.
    const perm = [0, 3, 1, 2];
    return { name: graph.node('Transpose', [name], { perm }), shape: perm.map((axis) => shape[axis]) };
  }
  const output = forward(fusedOps(graph, flash), {
    ...mapValues(weights, (values) => ({ name: graph.weight(values), shape: values.shape })),
    ...mapValues(inputs, input),
  });
  return { graph, output: { name: withBias(graph, output), shape: output.shape } };
}
