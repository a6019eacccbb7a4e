import type { HubOptions, ModelFiles } from '../sources/files.js';
import { bodyOf, urlFiles } from '../sources/http.js';
import type { FileCache } from '../sources/hub.js';

/** A path that starts with `/`, `./` or `../` is a URL relative to the page or worker. */
export async function openLocation(location: string): Promise<ModelFiles | undefined> {
  return /^\.{0,2}\//.test(location) ? urlFiles(new URL(location, globalThis.location?.href)) : undefined;
}

export function hubDefaults(): HubOptions {
  return {};
}

export async function openCache(name = 'deixis-models'): Promise<FileCache | undefined> {
  // Insecure pages have no Cache API, and private windows may refuse it.
  const cache = await globalThis.caches?.open(name).catch(() => undefined);
  if (!cache) return undefined;
  // The Cache API wants HTTP addresses as keys; this one is never fetched.
  const address = (key: string): string => `https://deixis.invalid/${encodeURIComponent(key)}`;
  return {
    async get(key) {
      const response = await cache.match(address(key));
      return response && { stream: bodyOf(response) };
    },
    async put(key, stream) {
      try {
        await cache.put(address(key), new Response(stream));
      } catch (error) {
        if ((error as Error).name !== 'QuotaExceededError') throw error;
      }
    },
  };
}
