import { type ModelFile, type ModelFiles, messageOf, pathParts } from './files.js';

export function encodePath(path: string): string {
  return pathParts(path).map(encodeURIComponent).join('/');
}

/** `fetch`, with the address in its errors. Queries are left out of them, since they may hold a signature. */
export async function request(url: URL, init: RequestInit): Promise<Response> {
  try {
    return await fetch(url, init);
  } catch (error) {
    init.signal?.throwIfAborted();
    throw new Error(`Cannot reach ${url.origin}${url.pathname}: ${messageOf(error)}`, { cause: error });
  }
}

export function bodyOf(response: Response): ReadableStream<Uint8Array> {
  return response.body ?? new Blob([]).stream();
}

/** A compressed body's length is not the file's, and across origins the compression is hidden. */
export function fileOf(response: Response): ModelFile {
  const length = response.headers.get('content-length');
  const exact = length !== null && response.type !== 'cors' && !response.headers.has('content-encoding');
  return { stream: bodyOf(response), size: exact ? Number(length) : undefined };
}

/** The files under a URL. Its query goes with every request. */
export function urlFiles(base: URL): ModelFiles {
  const folder = base.pathname.replace(/\/?$/, '/');
  const name = `${base.origin}${folder}`;
  return {
    name,
    async open(path, { signal } = {}) {
      const url = new URL(base);
      url.pathname = folder + encodePath(path);
      const response = await request(url, { signal });
      // Development servers answer for a missing file with their front page.
      const isPage = response.headers.get('content-type')?.startsWith('text/html');
      if (response.ok && !isPage) return fileOf(response);
      await response.body?.cancel();
      if (response.ok || response.status === 404) return undefined;
      throw new Error(`${name}${path} answered with status ${response.status}.`);
    },
  };
}
