import { type BenchOptions, type BenchReport, checkAdapter, runBenchmarks } from '@deixis/bench';
import type { Host } from '../hosts/host.js';
import { type DeviceInput, measuredRuntime } from './measure.js';
import { loadPeers, type PeersInput } from './peers.js';

export interface BenchInput extends DeviceInput, Pick<BenchOptions, 'filter' | 'full' | 'shapes' | 'kernel' | 'wgsl'> {
  peers?: PeersInput;
  /** The baseline's adapter, so that another is refused before the work. */
  baselineAdapter?: string;
}

export default async function bench(host: Host, input: BenchInput): Promise<BenchReport> {
  const rt = await measuredRuntime(host, input);
  if (input.baselineAdapter !== undefined) checkAdapter(input.baselineAdapter, rt.adapter.name);
  const peers = input.peers && (await loadPeers(input.peers));
  return runBenchmarks(rt, { ...input, peers, onProgress: host.progress });
}
