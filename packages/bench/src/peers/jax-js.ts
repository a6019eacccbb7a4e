import { defaultDevice, init, jit, numpy as np } from '@jax-js/jax';
import type { Peer } from '../workloads/index.js';

export const jaxJs: Peer = {
  name: 'jax-js',
  async matmul({ m, k, n, a, b }) {
    if (!(await init('webgpu')).includes('webgpu')) throw new Error('jax-js found no WebGPU');
    defaultDevice('webgpu');
    const left = np.array(a as Float32Array<ArrayBuffer>, { shape: [m, k] });
    const right = np.array(b as Float32Array<ArrayBuffer>, { shape: [k, n] });
    const product = jit((x: np.Array, y: np.Array) => np.matmul(x, y));
    return {
      run: () => product(left.ref, right.ref).data() as Promise<Float32Array>,
      dispose: () => [left.dispose(), right.dispose(), product.dispose()],
    };
  },
};
