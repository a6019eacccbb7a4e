import { execute } from '../execute.js';
import type { Files, Message } from '../host.js';

async function request(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(path, init);
  if (!response.ok && response.status !== 404) throw new Error(await response.text());
  return response;
}

function files(key: string): Files {
  // Encoding the slashes too leaves it to the server to judge a path with `..` in it.
  const address = (path: string): string => `files/${key}/${encodeURIComponent(path)}`;
  return {
    open: async (path) => {
      const response = await request(address(path));
      if (!response.ok || !response.body) return undefined;
      const size = response.headers.get('File-Size');
      return { stream: response.body, size: size ? Number(size) : undefined };
    },
    write: async (path, bytes) => {
      await request(address(path), { method: 'PUT', body: bytes as Uint8Array<ArrayBuffer> });
    },
  };
}

let sent = Promise.resolve();

function send(message: Message): Promise<void> {
  const body = JSON.stringify(message);
  sent = sent.then(async () => void (await request('messages', { method: 'POST', body })));
  return sent;
}

await execute(await (await request('task')).json(), { name: 'chromium', files, send });
