import * as ort from 'onnxruntime-web/webgpu';
import type { Peer, Prepared } from '../workloads/index.js';
import { addBert } from './onnx-bert.js';
import { OnnxGraph } from './onnx-graph.js';

export function onnxRuntime(provider: 'webgpu' | 'wasm', assetsUrl: string): Peer {
  async function prepare(
    graph: OnnxGraph,
    output: string,
    shape: number[],
    feeds: Record<string, ort.Tensor>,
  ): Promise<Prepared> {
    ort.env.wasm.wasmPaths = assetsUrl;
    const session = await ort.InferenceSession.create(graph.serialize(output, shape), {
      executionProviders: [provider],
      graphOptimizationLevel: 'all',
      externalData: graph.externalData,
    });
    return {
      run: async () => (await session.run(feeds))[output].data as Float32Array,
      dispose: () => session.release(),
    };
  }

  return {
    name: `onnxruntime-web ${provider === 'wasm' ? 'WebAssembly (CPU)' : 'WebGPU'}`,
    matmul({ m, k, n, a, b }) {
      const graph = new OnnxGraph();
      // With both operands constant, the optimiser would work the product out while loading.
      const output = graph.node('MatMul', [graph.input('a', [m, k], 'float32'), graph.weight(b, [k, n])]);
      return prepare(graph, output, [m, n], { a: new ort.Tensor('float32', a, [m, k]) });
    },
    bert(workload) {
      const { inputIds, config } = workload;
      const graph = new OnnxGraph();
      const ids = new ort.Tensor('int32', inputIds, [1, inputIds.length]);
      return prepare(graph, addBert(graph, workload), [1, inputIds.length, config.hidden_size], { ids });
    },
  };
}
