import type { Pixels } from '../images/pixels.js';

/** A browser has no files of its own: every location is a URL. */
export async function readLocalImage(_location: string): Promise<Uint8Array | undefined> {
  return undefined;
}

export function decodeImage(bytes: Uint8Array): Promise<Pixels | ImageBitmap> {
  // The defaults would multiply colours by alpha and apply colour profiles, which Pillow does not.
  return createImageBitmap(new Blob([bytes as BlobPart]), { premultiplyAlpha: 'none', colorSpaceConversion: 'none' });
}
