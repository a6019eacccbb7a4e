import { formatBenchmarks } from '@deixis/bench';
import { runJob } from '../hosts/run.js';
import { printResult } from '../io/terminal.js';
import type { CommonOptions } from './options.js';
import { providePeers } from './peers.js';

export async function bench(filter: string | undefined, options: CommonOptions & { peers?: boolean }): Promise<void> {
  const { host } = options;
  const peers = options.peers ? await providePeers(host) : undefined;
  const report = await runJob('bench', { filter, peers: peers?.input }, { host, ...peers?.options });
  await printResult(report, options, formatBenchmarks);
}
