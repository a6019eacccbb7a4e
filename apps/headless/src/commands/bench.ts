import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { formatBenchmarks } from '@deixis/bench';
import { messageOf } from '../hosts/host.js';
import { type RunOptions, runJob } from '../hosts/run.js';
import { printResult } from '../io/terminal.js';
import type { CommonOptions } from './options.js';

export const peerPackages = [
  'esbuild',
  'onnxruntime-web',
  'onnx-buf',
  '@bufbuild/protobuf',
  '@jax-js/jax',
  '@tensorflow/tfjs-core',
  '@tensorflow/tfjs-backend-webgpu',
];

export async function bench(filter: string | undefined, options: CommonOptions & { peers?: boolean }): Promise<void> {
  const { host } = options;
  if (options.peers && host !== 'chromium') throw new Error('--peers needs --host chromium.');
  const peers = options.peers ? { script: 'scripts/peers.js', ortAssets: 'files/ort/' } : undefined;
  const report = await runJob('bench', { filter, peers }, { host, ...(peers && (await bundlePeers())) });
  await printResult(report, options, formatBenchmarks);
}

/** The peers are not dependencies of Deixis, so they are bundled from whatever is installed beside it. */
async function bundlePeers(): Promise<Pick<RunOptions, 'scripts' | 'grants'>> {
  try {
    const ort = { location: dirname(fileURLToPath(import.meta.resolve('onnxruntime-web'))) };
    const { bundle } = await import('../hosts/chromium/bundle.js');
    return { scripts: await bundle('peers', import.meta.resolve('@deixis/bench/peers')), grants: { ort } };
  } catch (error) {
    if (!/Cannot find package|Could not resolve/.test(messageOf(error))) throw error;
    throw new Error(`--peers needs the peers beside Deixis. Install them:\n  npm install -D ${peerPackages.join(' ')}`);
  }
}
