import type { Peer } from '../workloads/workload.js';
import { jaxJs } from './jax-js.js';
import { onnxWebAssembly, onnxWebGpu } from './onnxruntime.js';
import { tfjs } from './tfjs.js';

/** For a page. `ortAssetsUrl` is where onnxruntime-web's `dist` folder is served. Each peer starts when first raced. */
export async function loadPeers(ortAssetsUrl: string): Promise<Peer[]> {
  return [jaxJs, tfjs, onnxWebGpu(ortAssetsUrl), onnxWebAssembly(ortAssetsUrl)];
}
