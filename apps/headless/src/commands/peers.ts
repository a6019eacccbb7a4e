import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type HostName, messageOf } from '../hosts/host.js';
import type { RunOptions } from '../hosts/run.js';
import { missingPeers, type PeersInput } from '../jobs/peers.js';

/** What a job needs to load the peers: its `input`, and additions to `runJob`'s options. */
export interface ProvidedPeers {
  input: PeersInput;
  options: Pick<RunOptions, 'scripts' | 'grants'>;
}

/** The peers are not dependencies of Deixis, so they come from whatever is installed beside it. */
export async function providePeers(host: HostName): Promise<ProvidedPeers> {
  const script = import.meta.resolve('@deixis/bench/peers');
  if (host === 'node') return { input: { script }, options: {} };
  try {
    const ort = { location: dirname(fileURLToPath(import.meta.resolve('onnxruntime-web'))) };
    const { bundle } = await import('../hosts/chromium/bundle.js');
    return {
      input: { script: 'scripts/peers.js', ortAssets: 'files/ort/' },
      options: { scripts: await bundle('peers', script), grants: { ort } },
    };
  } catch (error) {
    throw missingPeers(messageOf(error)) ?? error;
  }
}
