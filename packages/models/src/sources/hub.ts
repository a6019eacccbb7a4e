import { type ModelFile, type ModelFiles, messageOf, pathParts, type SourceOptions, watch } from './files.js';
import { encodePath, fileOf, request } from './http.js';

export interface FileCache {
  get(key: string): Promise<ModelFile | undefined>;
  /** Stores the whole stream or nothing. */
  put(key: string, stream: ReadableStream<Uint8Array>): Promise<void>;
}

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

  async function get(route: string, subject: string, signal?: AbortSignal): Promise<Response> {
    const headers: HeadersInit = token ? { authorization: `Bearer ${token}` } : {};
    const response = await request(new URL(`${endpoint}/${route}`), { headers, signal });
    if (response.ok) return response;
    await response.body?.cancel();
    const advice = [401, 403, 404].includes(response.status)
      ? ' Check the name; a private or gated model needs a token (HF_TOKEN in Node).'
      : '';
    throw new Error(`The hub answered with status ${response.status} for ${subject}.${advice}`);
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
      const key = [root, sha, ...pathParts(path)].join('/');
      const cached = await cache?.get(key);
      if (cached) return { ...cached, size: entry.size ?? cached.size };

      const download = async (): Promise<ModelFile> => {
        const response = await get(
          `${name}/resolve/${sha}/${encodePath(path)}`,
          `${path} of ${name}`,
          readOptions.signal,
        );
        const { stream, size } = fileOf(response);
        return { stream, size: entry.size ?? size };
      };
      const file = await download();
      if (!cache) return file;
      try {
        await cache.put(key, watch(file, { file: path, phase: 'download' }, readOptions));
      } catch (error) {
        readOptions.signal?.throwIfAborted();
        throw new Error(`Cannot download ${path} of ${name}: ${messageOf(error)}`, { cause: error });
      }
      // A browser short of space stores nothing; the model then loads straight from the hub.
      const stored = await cache.get(key);
      return stored ? { ...stored, size: entry.size ?? stored.size } : download();
    },
  };
}
