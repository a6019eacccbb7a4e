import { type BenchReport, runBenchmarks } from '@deixis/bench';
import type { Host } from '../hosts/host.js';
import { loadPeers, type PeersInput } from './peers.js';

export interface BenchInput {
  filter?: string;
  peers?: PeersInput;
}

export default async function bench(host: Host, input: BenchInput): Promise<BenchReport> {
  const rt = await host.runtime();
  const peers = input.peers && (await loadPeers(input.peers));
  return runBenchmarks(rt, { filter: input.filter, peers, onProgress: host.progress });
}
