import { type BenchOptions, type BenchReport, checkAdapter, runBenchmarks, select } from '@deixis/bench';
import type { Host } from '../hosts/host.js';
import { type DeviceInput, measuredRuntime } from './measure.js';
import { loadPeers, type PeersInput } from './peers.js';

export interface BenchInput extends DeviceInput, Pick<BenchOptions, 'filter' | 'full' | 'shapes' | 'kernel' | 'wgsl'> {
  peers?: PeersInput;
  /** Keeps the peers that pass any of these. */
  peerFilters?: string[];
  /** The baseline's adapter, so that another is refused before the work. */
  baselineAdapter?: string;
}

export default async function bench(host: Host, input: BenchInput): Promise<BenchReport> {
  const rt = await measuredRuntime(host, input);
  if (input.baselineAdapter !== undefined) checkAdapter(input.baselineAdapter, rt.adapter.name);
  const loaded = input.peers ? await loadPeers(input.peers) : [];
  const peers = input.peerFilters ? [...new Set(input.peerFilters.flatMap((words) => select(loaded, words)))] : loaded;
  return runBenchmarks(rt, { ...input, peers, onProgress: host.progress });
}
