import { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import type { Peer } from '../workloads/index.js';

export const tfjs: Peer = {
  name: 'tfjs',
  async matmul({ m, k, n, a, b }) {
    tf.enableProdMode();
    await tf.setBackend('webgpu');
    if (!(tf.backend() instanceof WebGPUBackend)) throw new Error('tfjs found no WebGPU');
    const [left, right] = [tf.tensor2d(a, [m, k]), tf.tensor2d(b, [k, n])];
    return {
      async run() {
        const product = tf.matMul(left, right);
        return (product.data() as Promise<Float32Array>).finally(() => product.dispose());
      },
      dispose: () => tf.dispose([left, right]),
    };
  },
};
