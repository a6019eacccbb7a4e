import type { BertWorkload } from '../workloads/index.js';
import type { OnnxGraph } from './onnx-graph.js';

const EPSILON = { epsilon: 1e-12 };

/** BERT in the fused operators that onnxruntime's transformer optimiser produces. Returns the output's name. */
export function addBert(graph: OnnxGraph, { config, inputIds, weights }: BertWorkload): string {
  const [tokens, hidden] = [inputIds.length, config.hidden_size];
  const stored = (name: string): { shape: readonly number[]; data: Float32Array } => {
    const weight = weights.get(name);
    if (!weight) throw new Error(`The workload has no weight "${name}"`);
    return weight;
  };
  const weight = (name: string): string => graph.weight(stored(name).data, stored(name).shape);
  const firstRows = (name: string, rows: number): string =>
    graph.weight(stored(name).data.subarray(0, rows * hidden), [rows, hidden]);
  const affine = (name: string): string[] => [weight(`${name}.weight`), weight(`${name}.bias`)];

  /** MatMul wants [in, out]. */
  function project(x: string, name: string): string {
    const {
      data,
      shape: [outputs, inputs],
    } = stored(`${name}.weight`);
    const transposed = new Float32Array(data.length);
    for (let i = 0; i < data.length; i++) transposed[(i % inputs) * outputs + Math.floor(i / inputs)] = data[i];
    return graph.node('MatMul', [x, graph.weight(transposed, [inputs, outputs])]);
  }

  function addAndNorm(x: string, residual: string, name: string): string {
    const inputs = [
      project(x, `${name}.dense`),
      residual,
      ...affine(`${name}.LayerNorm`),
      weight(`${name}.dense.bias`),
    ];
    return graph.node('contrib.SkipLayerNormalization', inputs, EPSILON);
  }

  const words = graph.node('Gather', [
    weight('embeddings.word_embeddings.weight'),
    graph.input('ids', [1, tokens], 'int32'),
  ]);
  const places = graph.node('Add', [
    firstRows('embeddings.position_embeddings.weight', tokens),
    firstRows('embeddings.token_type_embeddings.weight', 1),
  ]);
  let x = graph.node(
    'LayerNormalization',
    [graph.node('Add', [words, places]), ...affine('embeddings.LayerNorm')],
    EPSILON,
  );
  for (let i = 0; i < config.num_hidden_layers; i++) {
    const layer = `encoder.layer.${i}`;
    const projections = ['query', 'key', 'value'].map((part) => `${layer}.attention.self.${part}`);
    const biases = graph.weight(Float32Array.from(projections.flatMap((name) => [...stored(`${name}.bias`).data])), [
      3 * hidden,
    ]);
    const heads = { num_heads: config.num_attention_heads };
    const context = graph.node(
      'contrib.MultiHeadAttention',
      [...projections.map((name) => project(x, name)), biases],
      heads,
    );
    const attended = addAndNorm(context, x, `${layer}.attention.output`);
    const expanded = graph.node('contrib.BiasGelu', [
      project(attended, `${layer}.intermediate.dense`),
      weight(`${layer}.intermediate.dense.bias`),
    ]);
    x = addAndNorm(expanded, attended, `${layer}.output`);
  }
  return x;
}
