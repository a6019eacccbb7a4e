import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer, json } from 'node:stream/consumers';
import { type Files, type Message, messageOf, type Task } from '../host.js';
import { contentTypeOf, pageHeaders } from '../site-server.js';

export interface Site {
  task: Task;
  scripts: Map<string, Uint8Array>;
  files: Map<string, Files>;
  onMessage(message: Message): void | Promise<void>;
}

export interface Server {
  /** The page's address. Its path is this run's token, which every request must carry. */
  url: string;
  close(): void;
}

const page = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="scripts/page.js"></script>';

/** Serves one task's page, scripts and granted files on loopback. */
export async function serve(site: Site): Promise<Server> {
  const prefix = Buffer.from(`/${randomBytes(16).toString('hex')}/`);
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, async (request, response) => {
    const url = request.url ?? '';
    const given = Buffer.from(url).subarray(0, prefix.length);
    if (given.length < prefix.length || !timingSafeEqual(given, prefix)) return void response.writeHead(403).end();
    response.setHeaders(pageHeaders);
    try {
      await answer(site, url.slice(prefix.length).split('/').map(decodeURIComponent), request, response);
    } catch (error) {
      // Once a body has begun, the page could only see a broken connection, so the cause ends the run from here.
      if (response.headersSent) await site.onMessage({ kind: 'failure', message: messageOf(error) });
      else response.writeHead(500).end(messageOf(error));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(
  site: Site,
  segments: string[],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [route, key, ...rest] = segments;
  const path = rest.join('/');
  const files = site.files.get(key);
  let body: string | Uint8Array | ReadableStream<Uint8Array> | undefined;
  // A user's file is never served as a page.
  let type = contentTypeOf(/\w\.(m?js|wasm)$/.exec(segments.at(-1) ?? '')?.[0] ?? '');

  switch (`${request.method} ${route}`) {
    case 'GET ':
      [body, type] = [page, 'text/html'];
      break;
    case 'GET task':
      body = JSON.stringify(site.task);
      break;
    case 'GET scripts':
      body = site.scripts.get(key);
      break;
    case 'GET files': {
      const file = await files?.open(path);
      response.setHeader('File-Size', file?.size ?? '');
      body = file?.stream;
      break;
    }
    case 'PUT files':
      body = await files?.write(path, await buffer(request)).then(() => '');
      break;
    case 'POST messages':
      await site.onMessage((await json(request)) as Message);
      body = '';
  }
  response.writeHead(body === undefined ? 404 : 200, { 'Content-Type': type });
  if (body instanceof ReadableStream) await sendStream(body, response);
  else response.end(body);
}

/** Rejects if the stream fails, but not if the page stops reading. */
async function sendStream(stream: ReadableStream<Uint8Array>, response: ServerResponse): Promise<void> {
  for await (const piece of stream as unknown as AsyncIterable<Uint8Array>) {
    if (response.destroyed) return;
    await new Promise((resolve) => response.write(piece, resolve));
  }
  response.end();
}
