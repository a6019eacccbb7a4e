import type { Pixels } from '../images/pixels.js';

const ORIENTATION_TAG = 0x0112;
/** For EXIF orientations 2 to 8, the matrix that turns the stored picture upright about its centre. */
const TURNS = [
  [-1, 0, 0, 1],
  [-1, 0, 0, -1],
  [1, 0, 0, -1],
  [0, 1, 1, 0],
  [0, 1, -1, 0],
  [0, -1, -1, 0],
  [0, -1, 1, 0],
];

/** A browser has no files of its own: every location is a URL. */
export async function readLocalImage(_location: string): Promise<Uint8Array | undefined> {
  return undefined;
}

/** The orientation in a TIFF structure, which some writers precede with "Exif". */
function orientationOf(exif: Uint8Array): number {
  try {
    const tiff = exif.subarray(exif[0] === 0x45 ? 6 : 0);
    const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.byteLength);
    const little = tiff[0] === 0x49;
    const directory = view.getUint32(4, little);
    for (let left = view.getUint16(directory, little), at = directory + 2; left > 0; left--, at += 12)
      if (view.getUint16(at, little) === ORIENTATION_TAG) return view.getUint16(at + 8, little);
  } catch {
    // Other decoders pass over damaged metadata too.
  }
  return 1;
}

/** Chromium ignores a WebP's orientation. So it is read here, and hidden from any browser that would not. */
function withoutWebpOrientation(bytes: Uint8Array): { file: Uint8Array; turn?: number[] } {
  const nameAt = (at: number): string => String.fromCharCode(...bytes.subarray(at, at + 4));
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  for (let at = 12; nameAt(8) === 'WEBP' && at + 8 <= bytes.length; ) {
    const length = view.getUint32(at + 4, true);
    if (nameAt(at) === 'EXIF') {
      const turn = TURNS[orientationOf(bytes.subarray(at + 8, at + 8 + length)) - 2];
      return { file: turn ? bytes.slice().fill(0, at + 8, at + 8 + length) : bytes, turn };
    }
    at += 8 + length + (length % 2);
  }
  return { file: bytes };
}

function turned(bitmap: ImageBitmap, [a, b, c, d]: number[]): Pixels {
  const [width, height] = a === 0 ? [bitmap.height, bitmap.width] : [bitmap.width, bitmap.height];
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.setTransform(a, b, c, d, width / 2, height / 2);
  context.drawImage(bitmap, -bitmap.width / 2, -bitmap.height / 2);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}

export async function decodeImage(bytes: Uint8Array): Promise<Pixels | ImageBitmap> {
  const { file, turn } = withoutWebpOrientation(bytes);
  // The defaults would multiply colours by alpha and apply colour profiles, which Pillow does not.
  const settings = { premultiplyAlpha: 'none', colorSpaceConversion: 'none' } as const;
  const bitmap = await createImageBitmap(new Blob([file as BlobPart]), settings);
  return turn ? turned(bitmap, turn) : bitmap;
}
