import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';

/** A static site: each path, and how to get its bytes. */
export type Site = Map<string, () => Uint8Array>;

const contentTypes: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

export const contentTypeOf = (path: string): string => contentTypes[extname(path)] ?? 'application/octet-stream';

// Isolation gives the page precise timers, and lets WebAssembly peers use threads.
export const pageHeaders = new Map([
  ['Cross-Origin-Opener-Policy', 'same-origin'],
  ['Cross-Origin-Embedder-Policy', 'require-corp'],
  ['Cache-Control', 'no-store'],
  ['X-Content-Type-Options', 'nosniff'],
]);

/** Serves those paths and no others, on loopback, and gives the address. */
export async function serveSite(site: Site, port: number): Promise<string> {
  const server = createServer(({ url = '' }, response) => {
    const path = url.split('?')[0].slice(1) || 'index.html';
    const body = site.get(path)?.();
    response.setHeaders(pageHeaders);
    response.writeHead(body ? 200 : 404, { 'Content-Type': contentTypeOf(path), 'Content-Length': body?.length ?? 0 });
    response.end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    throw error.code === 'EADDRINUSE' ? new Error(`Port ${port} is in use. Choose another with --port.`) : error;
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}
