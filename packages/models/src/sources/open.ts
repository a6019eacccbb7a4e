import { hubDefaults, openCache, openLocation } from '#models/platform';
import type { ModelFiles, ModelSource, SourceOptions } from './files.js';
import { urlFiles } from './http.js';
import { HUB_NAME, hubFiles } from './hub.js';

/** Finds a model's files. In Node, a folder that exists wins over a hub model of the same name. */
export async function openModel(source: ModelSource, options: SourceOptions = {}): Promise<ModelFiles> {
  options.signal?.throwIfAborted();
  if (typeof (source as ModelFiles | undefined)?.open === 'function') return source as ModelFiles;
  if (!source || (typeof source !== 'string' && !(source instanceof URL))) {
    throw new Error('Name a model: a hub name, a URL or a folder.');
  }
  const location = String(source);
  if (/^https?:\/\//i.test(location)) {
    if (!URL.canParse(location)) throw new Error(`${JSON.stringify(location)} is not a valid URL.`);
    return urlFiles(new URL(location));
  }
  const local = await openLocation(location);
  if (local) return local;
  if (!HUB_NAME.test(location)) throw new Error(`${JSON.stringify(location)} is neither a folder nor a hub name.`);
  const defaults = hubDefaults();
  return hubFiles(location, await openCache(options.cache), {
    ...options,
    endpoint: options.endpoint ?? defaults.endpoint,
    token: options.token ?? defaults.token,
  });
}
