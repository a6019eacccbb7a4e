import { hubDefaults, openCache, openLocation } from '#models/platform';
import { checkpointName, type ModelFiles, type ModelSource, type SourceOptions } from './files.js';
import { urlFiles } from './http.js';
import { HUB_NAME, hubFiles } from './hub.js';

/** A checkpoint that is named itself: its folder, for the config and the tokenizer, less any other weights. */
function beside(file: string, folder: ModelFiles, name: string): ModelFiles {
  const isOther = (path: string): boolean =>
    path !== file && checkpointName(path.replace(/\.index\.json$/, '')) !== undefined;
  return { name, open: async (path, options) => (isOther(path) ? undefined : folder.open(path, options)) };
}

async function has(folder: ModelFiles, file: string): Promise<boolean> {
  const found = await folder.open(file);
  await found?.stream.cancel();
  return found !== undefined;
}

function openUrl(url: URL): ModelFiles {
  const file = checkpointName(url.pathname);
  if (!file) return urlFiles(url);
  const folder = urlFiles(new URL(`./${url.search}`, url));
  const decoded = decodeURIComponent(file);
  return beside(decoded, folder, folder.name + decoded);
}

/** Finds a model's files, given its folder or its checkpoint. In Node, a path that exists wins over a hub name. */
export async function openModel(source: ModelSource, options: SourceOptions = {}): Promise<ModelFiles> {
  options.signal?.throwIfAborted();
  if (typeof (source as ModelFiles | undefined)?.open === 'function') return source as ModelFiles;
  if (!source || (typeof source !== 'string' && !(source instanceof URL))) {
    throw new Error('Name a model: a hub name, a URL or a folder.');
  }
  let location = String(source);
  if (/^https?:\/\//i.test(location)) {
    if (!URL.canParse(location)) throw new Error(`${JSON.stringify(location)} is not a valid URL.`);
    return openUrl(new URL(location));
  }
  if (location.startsWith('file:') && checkpointName(location)) location = decodeURI(location);
  const file = checkpointName(location);
  const parent = location.slice(0, location.length - (file?.length ?? 0));
  const near = file && (await openLocation(parent || './'));
  if (near && (await has(near, file))) return beside(file, near, location);
  const local = await openLocation(location);
  if (local) return local;

  const depth = location.split('/').length;
  const isHubFile = file && depth === 3;
  const repository = isHubFile ? parent.slice(0, -1) : location;
  // A mistyped file's name is not worth sending to the hub.
  if (!HUB_NAME.test(repository) || near) {
    throw new Error(`${JSON.stringify(location)} is neither a ${file ? 'file' : 'folder'} nor a hub name.`);
  }
  const defaults = hubDefaults();
  const hub = await hubFiles(repository, await openCache(options.cache), {
    ...options,
    endpoint: options.endpoint ?? defaults.endpoint,
    token: options.token ?? defaults.token,
  });
  return isHubFile ? beside(file, hub, location) : hub;
}
