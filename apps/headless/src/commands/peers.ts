import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type HostName, messageOf } from '../hosts/host.js';
import type { RunOptions } from '../hosts/run.js';
import type { PeersInput } from '../jobs/peers.js';

/** What a job needs to load the peers: its `input`, and additions to `runJob`'s options. */
export interface ProvidedPeers {
  input: PeersInput;
  options?: Pick<RunOptions, 'scripts' | 'grants'>;
}

export const peerPackages = [
  'esbuild',
  'onnxruntime-web',
  'onnx-buf',
  '@bufbuild/protobuf',
  '@jax-js/jax',
  'core-js',
  '@tensorflow/tfjs-core',
  '@tensorflow/tfjs-backend-webgpu',
];

/** The portable archive has this file beside its code, and no bundler. */
export const PACKED_PEERS = 'packed-peers.js';

/** Node cannot import tfjs's modules as they are published, so it too gets the peers as one script. */
export async function bundleDawnPeers(): Promise<Uint8Array> {
  const { bundle } = await import('../hosts/chromium/bundle.js');
  const [script] = (
    await bundle('peers', import.meta.resolve('@deixis/bench/peers/dawn'), {
      platform: 'node',
      mainFields: ['module', 'main'],
      splitting: false,
      minify: true,
      external: ['node-fetch'],
      banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    })
  ).values();
  return script;
}

async function dawnScript(): Promise<URL> {
  const packed = new URL(PACKED_PEERS, import.meta.url);
  if (existsSync(packed)) return packed;
  const script = await bundleDawnPeers();
  const folder = mkdtempSync(join(tmpdir(), 'deixis-peers-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const path = join(folder, 'peers.mjs');
  writeFileSync(path, script);
  return pathToFileURL(path);
}

const providers: Record<HostName, () => Promise<ProvidedPeers>> = {
  node: async () => ({ input: { script: (await dawnScript()).href, support: import.meta.resolve('webgpu') } }),
  async chromium() {
    const ort = { location: dirname(fileURLToPath(import.meta.resolve('onnxruntime-web'))) };
    const { bundle } = await import('../hosts/chromium/bundle.js');
    return {
      input: { script: 'scripts/peers.js', support: 'files/ort/' },
      options: { scripts: await bundle('peers', import.meta.resolve('@deixis/bench/peers')), grants: { ort } },
    };
  },
};

/** The peers are not dependencies of Deixis, so they come from whatever is installed beside it. */
export async function providePeers(host: HostName): Promise<ProvidedPeers> {
  try {
    return await providers[host]();
  } catch (error) {
    if (!/Cannot find package '(?!webgpu')|Could not resolve/.test(messageOf(error))) throw error;
    throw new Error(`--peers needs the peers beside Deixis. Install them:\n  npm install -D ${peerPackages.join(' ')}`);
  }
}
