import type { Peer } from '@deixis/bench';
import { messageOf } from '../hosts/host.js';

/** Addresses, in Chromium relative to the page. The peers are loaded apart, so that they never reach a user's install. */
export interface PeersInput {
  script: string;
  ortAssets?: string;
}

export const peerPackages = [
  'esbuild',
  'onnxruntime-web',
  'onnx-buf',
  '@bufbuild/protobuf',
  '@jax-js/jax',
  '@tensorflow/tfjs-core',
  '@tensorflow/tfjs-backend-webgpu',
];

/** Advice, if the failure was that a peer is not installed. */
export function missingPeers(failure: string): Error | undefined {
  if (!/Cannot find package|Could not resolve/.test(failure)) return undefined;
  return new Error(`--peers needs the peers beside Deixis. Install them:\n  npm install -D ${peerPackages.join(' ')}`);
}

export async function loadPeers({ script, ortAssets }: PeersInput): Promise<Peer[]> {
  const absolute = (address: string): string => new URL(address, globalThis.location?.href).href;
  try {
    const module: typeof import('@deixis/bench/peers') = await import(absolute(script));
    return await module.loadPeers({ ortAssetsUrl: ortAssets ? absolute(ortAssets) : '' });
  } catch (error) {
    throw missingPeers(messageOf(error)) ?? error;
  }
}
