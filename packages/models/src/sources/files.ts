export interface Progress {
  /** The file's path inside the model. */
  file: string;
  /** A file is downloaded into the cache, if it is not there yet, and then read. */
  phase: 'download' | 'read';
  /** Bytes. */
  loaded: number;
  total?: number;
}

export interface ReadOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface ModelFile {
  stream: ReadableStream<Uint8Array>;
  size?: number;
}

/** A model's folder, wherever it lies. */
export interface ModelFiles {
  /** Names the model in error messages. */
  readonly name: string;
  /** `path` is relative, with `/` between its parts. Resolves to `undefined` if there is no such file. */
  open(path: string, options?: ReadOptions): Promise<ModelFile | undefined>;
}

/** A hub name, a URL, a folder or checkpoint file (in Node), or the caller's own files. */
export type ModelSource = string | URL | ModelFiles;

export interface HubOptions {
  /** A branch, tag or commit; by default `main`. */
  revision?: string;
  /** Asks the hub where the revision points now, instead of staying with the cached commit. */
  refresh?: boolean;
  token?: string;
  endpoint?: string;
  /** In Node, the cache's folder; in a browser, its name. */
  cache?: string;
}

export type SourceOptions = HubOptions & ReadOptions;

/** The same options, with a signal that also aborts when `other` does. */
export function alsoUntil<Options extends ReadOptions>(options: Options, other?: AbortSignal): Options {
  const { signal } = options;
  return { ...options, signal: signal && other ? AbortSignal.any([signal, other]) : (signal ?? other) };
}

/** Paths come from a model's own files, so they must not lead out of its folder. */
export function pathParts(path: string): string[] {
  const parts = path.split('/');
  if (parts.some((part) => /^\.{0,2}$|[\\:\0]/.test(part))) {
    throw new Error(`${JSON.stringify(path)} is not a path inside the model's folder.`);
  }
  return parts;
}

/** The last part of a path or address, if it ends as a file of weights does. */
export function checkpointName(location: string): string | undefined {
  const name = location.split(/[\\/]/).at(-1) ?? '';
  return /.\.(safetensors|bin|pth?|ckpt|pkl)$/i.test(name) ? name : undefined;
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node's fetch says only "fetch failed" or "terminated", and keeps the reason in the cause.
  const detail = error instanceof TypeError && error.cause instanceof Error ? error.cause.message : '';
  return detail ? `${error.message} (${detail})` : error.message;
}

/** Passes a file's bytes on, reporting progress and stopping at the signal. */
export function watch(
  { stream, size }: ModelFile,
  { file, phase }: Pick<Progress, 'file' | 'phase'>,
  { signal, onProgress }: ReadOptions,
): ReadableStream<Uint8Array> {
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      loaded += chunk.byteLength;
      onProgress?.({ file, phase, loaded, total: size });
      controller.enqueue(chunk);
    },
    flush() {
      if (size !== undefined && loaded !== size) throw new Error(`${loaded} bytes came, where ${size} were expected`);
    },
  });
  return stream.pipeThrough(counter, { signal });
}

export async function openStream(
  files: ModelFiles,
  path: string,
  options: ReadOptions,
): Promise<ReadableStream<Uint8Array> | undefined> {
  options.signal?.throwIfAborted();
  pathParts(path);
  const file = await files.open(path, options);
  return file && watch(file, { file: path, phase: 'read' }, options);
}

/** What to throw when reading a file has failed: the reason for an abort, or else an error that names the file. */
export function readError(files: ModelFiles, path: string, error: unknown, { signal }: ReadOptions): unknown {
  if (signal?.aborted) return signal.reason;
  const subject = checkpointName(files.name) === path ? files.name : `${path} of ${files.name}`;
  return new Error(`Cannot read ${subject}: ${messageOf(error)}`, { cause: error });
}

/** Runs `read` on a file's bytes. Resolves to `undefined` if there is no such file. */
export async function readFile<T>(
  files: ModelFiles,
  path: string,
  options: ReadOptions,
  read: (stream: ReadableStream<Uint8Array>) => Promise<T>,
): Promise<T | undefined> {
  const stream = await openStream(files, path, options);
  try {
    return stream && (await read(stream));
  } catch (error) {
    throw readError(files, path, error, options);
  }
}

export function readText(files: ModelFiles, path: string, options: ReadOptions = {}): Promise<string | undefined> {
  return readFile(files, path, options, (stream) => new Response(stream).text());
}

export function readJson<T>(files: ModelFiles, path: string, options: ReadOptions = {}): Promise<T | undefined> {
  return readFile(files, path, options, async (stream) => {
    const value = JSON.parse(await new Response(stream).text());
    if (typeof value !== 'object' || value === null) throw new Error('it does not hold a JSON object');
    return value as T;
  });
}

/** Files already in memory, or picked by the user, by their path. */
export function memoryFiles(contents: Record<string, string | Uint8Array | Blob>, name = 'the model'): ModelFiles {
  return {
    name,
    async open(path) {
      if (!Object.hasOwn(contents, path)) return undefined;
      const blob = new Blob([contents[path] as BlobPart]);
      return { stream: blob.stream(), size: blob.size };
    },
  };
}
