import type { Peer } from '../workloads/index.js';
import { jaxJs } from './jax-js.js';
import { onnxRuntime } from './onnxruntime.js';
import { tfjs } from './tfjs.js';

/** `ortAssetsUrl` is where onnxruntime-web's `dist` folder is served. Each peer starts when it is first raced. */
export async function loadPeers({ ortAssetsUrl }: { ortAssetsUrl: string }): Promise<Peer[]> {
  return [jaxJs, tfjs, onnxRuntime('webgpu', ortAssetsUrl), onnxRuntime('wasm', ortAssetsUrl)];
}
