import { readFile } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { type Pixels, refuseDamaged } from '../images/pixels.js';

/** A path or a `file:` URL. Other URLs are left to the caller. */
export async function readLocalImage(location: string): Promise<Uint8Array | undefined> {
  if (/^(https?|data|blob):/i.test(location)) return undefined;
  try {
    return await readFile(location.startsWith('file:') ? new URL(location) : location);
  } catch (cause) {
    const { errno, message } = cause as NodeJS.ErrnoException;
    throw new Error(getSystemErrorMap().get(errno ?? 0)?.[1] ?? message, { cause });
  }
}

export async function decodeImage(
  bytes: Uint8Array,
  _read: (bitmap: ImageBitmap) => Promise<Pixels>,
): Promise<Pixels | ImageBitmap> {
  const { default: sharp } = await import('sharp').catch((cause) => {
    throw new Error('decoding in Node needs the package sharp; run `npm install sharp`', { cause });
  });
  const { data, info } = await sharp(bytes, { autoOrient: true, ignoreIcc: true, failOn: 'error' })
    .toColourspace('srgb')
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true })
    .catch(refuseDamaged);
  return { width: info.width, height: info.height, data };
}
