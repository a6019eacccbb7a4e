import { createReadStream, fstatSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../hosts/host.js';

function fileError(action: string, path: string, error: unknown): Error {
  const { errno, message } = error as NodeJS.ErrnoException;
  return new Error(`Cannot ${action} ${path}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? message}.`);
}

/** How messages name a path, where `-` is standard input. */
export function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

export const isUrl = (path: string): boolean => /^(https?:\/\/|file:\/\/|data:)/i.test(path);

/** Whether a shell has piped or redirected something into the command. */
export function hasPipedInput(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || stats.isFile();
}

/** Reads a UTF-8 file that the user named, or standard input for `-`. */
export async function readText(path: string, limitMegabytes: number): Promise<string> {
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const piece of path === '-' ? process.stdin : createReadStream(path)) {
      size += piece.length;
      if (size > limitMegabytes * 2 ** 20) throw new Error(`it is over the limit of ${limitMegabytes} MB`);
      pieces.push(piece);
    }
  } catch (error) {
    throw fileError('read', nameOf(path), error);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(pieces));
  } catch {
    throw new Error(`${nameOf(path)} is not UTF-8 text. Save it again as UTF-8.`);
  }
}

export async function readJson(path: string, limitMegabytes: number): Promise<unknown> {
  const text = await readText(path, limitMegabytes);
  try {
    return JSON.parse(text);
  } catch (error) {
    const lineAt = (offset: string): number => text.slice(0, Number(offset)).split('\n').length;
    const reason = messageOf(error).replace(
      / in JSON at position (\d+).*/,
      (_, offset) => ` on line ${lineAt(offset)}`,
    );
    throw new Error(`${nameOf(path)} is not valid JSON: ${reason.replace(/\s+/g, ' ')}`);
  }
}

/** Writes a file whole or not at all, making its folder. It is synchronous so that no signal handler runs midway. */
export function writeWhole(path: string, content: Uint8Array | string): void {
  const bytes =
    typeof content === 'string' ? content : Buffer.from(content.buffer, content.byteOffset, content.byteLength);
  makeFolder(dirname(path));
  try {
    // Renaming over a device or a pipe, such as /dev/null, would replace it.
    const isSpecial = statSync(path, { throwIfNoEntry: false })?.isFile() === false;
    (isSpecial ? writeFileSync : writeFileAtomic.sync)(path, bytes);
  } catch (error) {
    throw fileError('write', path, error);
  }
}

/** Fails at once, before a host starts, if `path` is not a folder. */
export function requireFolder(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${path} is not a folder.`);
  return path;
}

/** Makes an output folder now, so that a bad path fails before the work rather than after it. */
export function makeFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true });
    return path;
  } catch (error) {
    throw fileError('make the folder', path, error);
  }
}

type Paths = Record<string, string | undefined>;

/** Fails before the work if an output, by its option's name, cannot be written or would replace another of the files. */
export function checkOutputs(outputs: Paths, inputs: Paths = {}): void {
  for (const [option, path] of Object.entries(outputs)) {
    if (path === undefined) continue;
    makeFolder(dirname(path));
    if (statSync(path || '.', { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`--${option} needs a file, and "${path}" is a folder.`);
    for (const [other, taken] of Object.entries({ ...inputs, ...outputs })) {
      if (other !== option && taken !== undefined && (resolve(taken) === resolve(path) || isSameFile(taken, path)))
        throw new Error(`--${option} and --${other} name the same file, ${path}.`);
    }
  }
}

export function isSameFile(first: string, second: string): boolean {
  const [a, b] = [first, second].map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}
