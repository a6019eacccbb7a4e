import { type BenchReport, runBenchmarks } from '@deixis/bench';
import type { Host } from '../hosts/host.js';

export interface BenchInput {
  filter?: string;
  /** Addresses relative to the page. The peers are bundled apart, so that they never reach a user's install. */
  peers?: { script: string; ortAssets: string };
}

export default async function bench(host: Host, input: BenchInput): Promise<BenchReport> {
  const rt = await host.runtime();
  const peers = input.peers && (await loadPeers(input.peers.script, input.peers.ortAssets));
  return runBenchmarks(rt, { filter: input.filter, peers, onProgress: host.progress });
}

type PeersModule = typeof import('@deixis/bench/peers');

async function loadPeers(script: string, ortAssets: string): Promise<Awaited<ReturnType<PeersModule['loadPeers']>>> {
  const module: PeersModule = await import(new URL(script, location.href).href);
  return module.loadPeers({ ortAssetsUrl: new URL(ortAssets, location.href).href });
}
