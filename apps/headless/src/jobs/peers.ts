import type { Peer } from '@deixis/bench';

/** Addresses, in Chromium relative to the page. The peers are loaded apart, so that they never reach a user's install. */
export interface PeersInput {
  script: string;
  /** What they need beside: onnxruntime-web's files in Chromium, and Dawn in Node. */
  support: string;
}

export async function loadPeers({ script, support }: PeersInput): Promise<Peer[]> {
  const absolute = (address: string): string => new URL(address, globalThis.location?.href).href;
  const module: typeof import('@deixis/bench/peers') = await import(absolute(script));
  return module.loadPeers(absolute(support));
}
