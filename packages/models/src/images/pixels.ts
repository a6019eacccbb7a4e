import { imageDimensionsFromData } from 'image-dimensions';
import type { Size } from './geometry.js';

/** Rows of bytes from the top, as in `ImageData`. Their number says whether they are RGBA, RGB or grey. */
export interface Pixels extends Size {
  data: Uint8Array | Uint8ClampedArray;
}

export const MAX_MEGAPIXELS = 100;
const FORMATS = ['png', 'jpeg', 'webp'];

export function checkSize({ width, height }: Size): void {
  if (!(Number.isInteger(width) && Number.isInteger(height) && width > 0 && height > 0))
    throw new Error(`its size is ${width}×${height}, and both sides must be whole numbers above 0`);
  if (width * height > MAX_MEGAPIXELS * 1e6)
    throw new Error(`its ${width}×${height} pixels are over the limit of ${MAX_MEGAPIXELS} megapixels`);
}

/** Refuses a file by its header, before a decoder allocates anything. */
export function checkHeader(bytes: Uint8Array): void {
  const header = imageDimensionsFromData(bytes);
  if (!header || !FORMATS.includes(header.type)) {
    const kind = header ? `is ${header.type.toUpperCase()}, not` : 'is not';
    throw new Error(bytes.length === 0 ? 'it is empty' : `it ${kind} a PNG, JPEG or WebP file`);
  }
  checkSize(header);
}

/** For a decoder's failure on a file whose header was sound. */
export function refuseDamaged(cause: Error): never {
  throw new Error(`it is truncated or damaged (${cause.message.split('\n')[0]})`, { cause });
}

export function toRgba(pixels: Pixels): Pixels {
  checkSize(pixels);
  const { width, height, data } = pixels;
  if (!/^Uint8(Clamped)?Array$/.test(data?.[Symbol.toStringTag]))
    throw new Error('its data must be a Uint8Array or a Uint8ClampedArray');
  const count = width * height;
  const channels = data.length / count;
  if (channels === 4) return pixels;
  if (channels !== 1 && channels !== 3)
    throw new Error(`${data.length} bytes are not ${width}×${height} pixels of RGBA, RGB or grey`);
  const words = new Uint32Array(count);
  const step = channels === 3 ? 1 : 0;
  for (let pixel = 0, at = 0; pixel < count; pixel++, at += channels)
    words[pixel] = data[at] | (data[at + step] << 8) | (data[at + 2 * step] << 16) | 0xff000000;
  return { width, height, data: new Uint8Array(words.buffer) };
}
