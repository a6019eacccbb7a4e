import { type ModelFile, type ReadOptions, watch } from './files.js';

export interface FileCache {
  get(key: string): Promise<ModelFile | undefined>;
  /** Stores the whole stream or nothing. */
  put(key: string, stream: ReadableStream<Uint8Array>): Promise<void>;
}

export interface RemoteFile {
  path: string;
  /** Names these very bytes, so a part from one attempt always fits the parts from another. */
  key: string;
  size?: number;
  /** The bytes from `start` on. A server that does not serve ranges answers from 0, and says so. */
  fetch(start: number): Promise<ModelFile & { start: number }>;
}

/** A larger file is cached in parts, so a broken download loses at most this much. It is part of the cache's layout. */
const PART_BYTES = 2 ** 24;

const partKey = (key: string, part: number): string => `${key}.parts/${part}`;

async function countStoredParts(cache: FileCache, key: string): Promise<number> {
  for (let parts = 0; ; parts++) {
    const part = await cache.get(partKey(key, parts));
    if (!part) return parts;
    await part.stream.cancel();
  }
}

function joinParts(cache: FileCache, key: string, parts: number): ReadableStream<Uint8Array> {
  let next = 0;
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      for (; next < parts; next++, reader = undefined) {
        reader ??= (await cache.get(partKey(key, next)))?.stream.getReader();
        if (!reader) throw new Error('a part of it has left the cache');
        const { value } = await reader.read();
        if (value) return controller.enqueue(value);
      }
      controller.close();
    },
    cancel: () => reader?.cancel(),
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/** The file, if all of it is in the cache. */
export async function cachedFile(cache: FileCache, { key, size }: RemoteFile): Promise<ModelFile | undefined> {
  const whole = await cache.get(key);
  if (whole) return { ...whole, size: size ?? whole.size };
  if (size === undefined || size <= PART_BYTES) return undefined;
  const parts = await countStoredParts(cache, key);
  return parts * PART_BYTES >= size ? { stream: joinParts(cache, key, parts), size } : undefined;
}

async function storeParts(cache: FileCache, file: RemoteFile, firstPart: number, options: ReadOptions): Promise<void> {
  const size = file.size as number;
  const { stream, start } = await file.fetch(firstPart * PART_BYTES);
  const onProgress: ReadOptions['onProgress'] = (progress) =>
    options.onProgress?.({ ...progress, loaded: start + progress.loaded, total: size });
  const phase = { file: file.path, phase: 'download' } as const;
  const reader = watch({ stream, size: size - start }, phase, { ...options, onProgress }).getReader();
  let pieces: Uint8Array[] = [];
  let position = start;
  const store = (): Promise<void> =>
    cache.put(partKey(file.key, Math.ceil(position / PART_BYTES) - 1), new Blob(pieces as BlobPart[]).stream());
  try {
    for (let { value } = await reader.read(); value; { value } = await reader.read()) {
      while (value.length > 0) {
        const room = PART_BYTES - (position % PART_BYTES);
        pieces.push(value.subarray(0, room));
        position += Math.min(room, value.length);
        value = value.subarray(room);
        // The last part waits until the length has proved right.
        if (position % PART_BYTES === 0 && position < size) {
          await store();
          pieces = [];
        }
      }
    }
    await store();
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error;
  }
}

/** Fetches what the cache lacks. After a break it goes on, as long as each attempt gains a part. */
export async function download(cache: FileCache, file: RemoteFile, options: ReadOptions): Promise<void> {
  if (file.size === undefined || file.size <= PART_BYTES) {
    const { stream, size } = await file.fetch(0);
    const phase = { file: file.path, phase: 'download' } as const;
    return cache.put(file.key, watch({ stream, size: file.size ?? size }, phase, options));
  }
  for (let parts = await countStoredParts(cache, file.key); parts * PART_BYTES < file.size; ) {
    try {
      return await storeParts(cache, file, parts, options);
    } catch (error) {
      const before = parts;
      parts = await countStoredParts(cache, file.key);
      if (options.signal?.aborted || parts <= before) throw error;
    }
  }
}
