import { randomUUID } from 'node:crypto';
import { createReadStream, rmSync, type Stats } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type HubOptions, type ModelFile, type ModelFiles, pathParts } from '../sources/files.js';
import type { FileCache } from '../sources/hub.js';

const CHUNK_BYTES = 1 << 20;
const ABANDONED_AFTER_MS = 10 * 60_000;

async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** The file is opened at the first read, so a caller that only wanted its size holds no descriptor. */
async function openFile(path: string): Promise<ModelFile | undefined> {
  const stats = await statIfPresent(path);
  if (!stats?.isFile()) return undefined;
  let chunks: AsyncIterator<Uint8Array> | undefined;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      chunks ??= createReadStream(path, { highWaterMark: CHUNK_BYTES })[Symbol.asyncIterator]();
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => chunks?.return?.().then(() => {}),
  };
  return { stream: new ReadableStream(source, { highWaterMark: 0 }), size: stats.size };
}

export async function openLocation(location: string): Promise<ModelFiles | undefined> {
  const folder = location.startsWith('file:') ? fileURLToPath(location) : location;
  const stats = await statIfPresent(folder);
  if (!stats) return undefined;
  if (!stats.isDirectory())
    throw new Error(
      `${folder} is a file; name the model's folder, or a .safetensors, .bin, .pt, .pth, .ckpt or .pkl file.`,
    );
  const absolute = resolve(folder);
  return { name: folder, open: async (path) => openFile(join(absolute, ...pathParts(path))) };
}

export function hubDefaults(): HubOptions {
  return { endpoint: process.env.HF_ENDPOINT || undefined, token: process.env.HF_TOKEN?.trim() || undefined };
}

function defaultCacheFolder(): string {
  const { DEIXIS_CACHE, XDG_CACHE_HOME } = process.env;
  return join(DEIXIS_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'deixis'), 'models');
}

/** A killed process leaves its download behind. One still in progress keeps being written to. */
async function removeAbandoned(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const stats = name.endsWith('.partial') && (await statIfPresent(join(folder, name)));
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await rm(join(folder, name), { force: true });
  }
}

export async function openCache(folder = defaultCacheFolder()): Promise<FileCache> {
  return {
    get: (key) => openFile(join(folder, key)),
    async put(key, stream) {
      const path = join(folder, key);
      const partial = `${path}.${randomUUID()}.partial`;
      await mkdir(dirname(path), { recursive: true });
      await removeAbandoned(dirname(path));
      const discard = (): void => rmSync(partial, { force: true });
      process.once('exit', discard);
      try {
        await writeFile(partial, stream as unknown as AsyncIterable<Uint8Array>, { flush: true });
        await rename(partial, path);
      } finally {
        process.off('exit', discard);
        discard();
      }
    },
  };
}
