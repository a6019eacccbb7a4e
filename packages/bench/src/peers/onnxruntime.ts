import * as cpu from 'onnxruntime-web/wasm';
import * as gpu from 'onnxruntime-web/webgpu';
import { mapValues, type Peer, type Values } from '../workloads/workload.js';
import { type OnnxModel, toOnnx } from './onnx-ops.js';

async function load(
  ort: typeof gpu,
  { graph, output }: OnnxModel,
  options: gpu.InferenceSession.SessionOptions,
): Promise<{ session: gpu.InferenceSession; name: string; shape: readonly number[] }> {
  const session = await ort.InferenceSession.create(graph.serialize(output.name, output.shape), {
    graphOptimizationLevel: 'all',
    externalData: graph.externalData,
    ...options,
  });
  return { session, ...output };
}

const typeOf = ({ data }: Values): 'int32' | 'float32' => (data instanceof Int32Array ? 'int32' : 'float32');

/** The build without WebGPU, which is the faster one on the CPU, on every core. */
export function onnxWebAssembly(assetsUrl: string): Peer {
  Object.assign(cpu.env.wasm, { wasmPaths: assetsUrl, numThreads: navigator.hardwareConcurrency });
  return {
    name: 'onnxruntime-web WebAssembly (CPU)',
    async prepare(program) {
      const { session, name } = await load(cpu, toOnnx(program, { flash: true }), { executionProviders: ['wasm'] });
      const feeds = mapValues(program.inputs, (values) => new cpu.Tensor(typeOf(values), values.data, values.shape));
      return {
        run: async () => (await session.run(feeds))[name].data as Float32Array,
        dispose: () => session.release(),
      };
    },
  };
}

/** Its flash attention gives wrong results with subgroups under 8, as on SwiftShader. */
async function flashAttentionWorks(): Promise<boolean> {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  return (adapter?.info.subgroupMinSize ?? 8) >= 8;
}

/** With graph capture, and its inputs and output in GPU buffers. */
export function onnxWebGpu(assetsUrl: string): Peer {
  gpu.env.wasm.wasmPaths = assetsUrl;
  return {
    name: 'onnxruntime-web WebGPU',
    lacks: {
      roiAlign: 'it has no RoIAlign on WebGPU, and falls back to WebAssembly',
      nms: 'it has no NMS on WebGPU, and falls back to WebAssembly',
    },
    async prepare(program, { once }) {
      const model = toOnnx(program, { flash: await flashAttentionWorks() });
      const { session, name, shape } = await load(gpu, model, {
        executionProviders: [{ name: 'webgpu', validationMode: 'wgpuOnly' }],
        enableGraphCapture: !once,
        preferredOutputLocation: 'gpu-buffer',
      });
      const device = await gpu.env.webgpu.device;
      const buffers: GPUBuffer[] = [];
      function allocate(bytes: number, usage: number): GPUBuffer {
        const buffer = device.createBuffer({
          size: 16 * Math.ceil(bytes / 16),
          usage: usage | GPUBufferUsage.COPY_DST,
        });
        buffers.push(buffer);
        return buffer;
      }
      const feeds = mapValues(program.inputs, (values) => {
        const buffer = allocate(values.data.byteLength, GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC);
        device.queue.writeBuffer(buffer, 0, values.data as Float32Array<ArrayBuffer>);
        return gpu.Tensor.fromGpuBuffer(buffer, { dataType: typeOf(values), dims: values.shape });
      });
      const bytes = shape.reduce((size, length) => size * length, 4);
      const staging = allocate(bytes, GPUBufferUsage.MAP_READ);
      return {
        async run() {
          // With an output buffer of ours, a captured graph fails now and then.
          const output = (await session.run(feeds))[name];
          const encoder = device.createCommandEncoder();
          encoder.copyBufferToBuffer(output.gpuBuffer, 0, staging, 0, bytes);
          device.queue.submit([encoder.finish()]);
          await staging.mapAsync(GPUMapMode.READ);
          const result = new Float32Array(staging.getMappedRange().slice(0, bytes));
          staging.unmap();
          output.dispose();
          return result;
        },
        async dispose() {
          await session.release();
          for (const buffer of buffers) buffer.destroy();
        },
      };
    },
  };
}
