// jax-js needs the iterator helpers, which Node 20 lacks.
import 'core-js/es/iterator/index.js';
import type { Peer } from '../workloads/workload.js';

/** For Node: the peers that run under Dawn. `dawnUrl` is where the `webgpu` package is. */
export async function loadPeers(dawnUrl: string): Promise<Peer[]> {
  const dawn = await import(dawnUrl);
  // They look for a browser's globals, tfjs as soon as it is imported.
  Object.assign(globalThis, dawn.globals, globalThis.navigator ? {} : { navigator: { userAgent: 'Node.js' } });
  if (!navigator.gpu) Object.assign(navigator, { gpu: dawn.create([]) });
  const [{ jaxJs }, { tfjs }] = await Promise.all([import('./jax-js.js'), import('./tfjs.js')]);
  return [jaxJs, tfjs];
}
