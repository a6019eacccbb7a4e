import { cachedFile, download, type FileCache, type RemoteFile } from './download.js';
import { type ModelFiles, messageOf, pathParts, type SourceOptions } from './files.js';
import { encodePath, fileOf } from './http.js';
import { hubRequest } from './hub-request.js';

export type { FileCache };

/** The hub's description of a revision. With it cached, even a file's absence is known offline. */
interface Listing {
  sha: string;
  siblings: { rfilename: string; size?: number }[];
}

const CACHE_LAYOUT = 'v1';
export const HUB_NAME = /^(\w[\w.-]*\/)?\w[\w.-]*$/;

function parseListing(text: string): Listing | undefined {
  try {
    const { sha, siblings } = JSON.parse(text) as Listing;
    if (!/^[0-9a-f]{40}$/.test(sha)) return undefined;
    return { sha, siblings: siblings.map(({ rfilename, size }) => ({ rfilename, size })) };
  } catch {
    return undefined;
  }
}

/** A hub repository, pinned to one commit so that its files always belong together. */
export async function hubFiles(
  name: string,
  cache: FileCache | undefined,
  options: SourceOptions,
): Promise<ModelFiles> {
  const { revision = 'main', token } = options;
  const endpoint = (options.endpoint ?? 'https://huggingface.co').replace(/\/+$/, '');
  if (!URL.canParse(endpoint)) throw new Error(`The hub endpoint ${JSON.stringify(endpoint)} is not a URL.`);
  // fetch's own complaint would quote the token.
  if (token && /[^!-~]/.test(token))
    throw new Error('The hub token has a space or another character that tokens do not.');
  const root = `${CACHE_LAYOUT}/${encodeURIComponent(endpoint.replace(/^\w+:\/\//, ''))}/${encodeURIComponent(name)}`;

  function get(route: string, subject: string, signal?: AbortSignal, start = 0): Promise<Response> {
    const headers = { ...(token && { authorization: `Bearer ${token}` }), ...(start && { range: `bytes=${start}-` }) };
    return hubRequest(new URL(`${endpoint}/${route}`), { headers, signal }, subject);
  }

  async function list(): Promise<Listing> {
    const key = `${root}/revisions/${encodeURIComponent(revision)}.json`;
    const cached = options.refresh ? undefined : await cache?.get(key);
    const known = cached && parseListing(await new Response(cached.stream).text());
    if (known) return known;
    const route = `api/models/${name}/revision/${encodeURIComponent(revision)}?blobs=true`;
    const listing = parseListing(await (await get(route, `${name} at ${revision}`, options.signal)).text());
    if (!listing) throw new Error(`${endpoint} did not answer as a model hub does, when asked for ${name}.`);
    await cache?.put(key, new Blob([JSON.stringify(listing)]).stream());
    return listing;
  }

  const { sha, siblings } = await list();
  return {
    name,
    async open(path, readOptions = {}) {
      const entry = siblings.find(({ rfilename }) => rfilename === path);
      if (!entry) return undefined;
      const route = `${name}/resolve/${sha}/${encodePath(path)}`;
      const file: RemoteFile = {
        path,
        key: [root, sha, ...pathParts(path)].join('/'),
        size: entry.size,
        async fetch(start) {
          const response = await get(route, `${path} of ${name}`, readOptions.signal, start);
          return { ...fileOf(response), start: response.status === 206 ? start : 0 };
        },
      };
      let stored = cache && (await cachedFile(cache, file));
      if (cache && !stored) {
        await download(cache, file, readOptions).catch((error) => {
          readOptions.signal?.throwIfAborted();
          throw new Error(`Cannot download ${path} of ${name}: ${messageOf(error)}`, { cause: error });
        });
        stored = await cachedFile(cache, file);
      }
      if (stored) return stored;
      // A browser short of space stores nothing; the model then loads straight from the hub.
      const { stream, size } = await file.fetch(0);
      return { stream, size: entry.size ?? size };
    },
  };
}
