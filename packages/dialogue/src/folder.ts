import * as v from 'valibot';

/** Files under one root, wherever the host keeps them. Paths are relative and use `/`. */
export interface Folder {
  /** What to call the folder in messages. */
  readonly name: string;
  /** The file's bytes, or `undefined` if there is no such file. */
  read(path: string): Promise<Uint8Array | undefined>;
}

export interface WritableFolder extends Folder {
  /** Writes the file whole or not at all. */
  write(path: string, bytes: Uint8Array): Promise<void>;
}

/** A folder that lives in `files`. */
export function memoryFolder(files = new Map<string, Uint8Array>(), name = 'memory'): WritableFolder {
  return {
    name,
    read: async (path) => files.get(path),
    write: async (path, bytes) => void files.set(path, bytes),
  };
}

export function encodeJson(value: unknown, indent = 0): Uint8Array {
  return new TextEncoder().encode(`${JSON.stringify(value, null, indent)}\n`);
}

export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${file} is not UTF-8 text`, { cause });
  }
}

export function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${file} is not valid JSON: ${(cause as Error).message}`, { cause });
  }
}

/** Checks `value`; an error names `subject` and the place of the first fault, as in `objects[2].box`. */
export function validate<S extends v.GenericSchema>(schema: S, value: unknown, subject: string): v.InferOutput<S> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const place = (issue.path ?? [])
    .map(({ key }, depth) => (typeof key === 'number' ? `[${key}]` : `${depth ? '.' : ''}${String(key)}`))
    .join('');
  const missing = issue.path?.at(-1)?.origin === 'key' && issue.input === undefined;
  throw new Error([subject, place, missing ? 'is missing' : issue.message].filter(Boolean).join(': '));
}

export async function readJson<S extends v.GenericSchema>(
  folder: Folder,
  path: string,
  schema: S,
): Promise<v.InferOutput<S>> {
  const bytes = await folder.read(path);
  if (!bytes) throw new Error(`${folder.name} has no file ${path}`);
  return validate(schema, parseJson(decodeText(bytes, path), path), path);
}
