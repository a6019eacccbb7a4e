import { type Pixels, refuseDamaged } from '../images/pixels.js';

const ORIENTATION_TAG = 0x0112;
/** For EXIF orientations 2 to 8, the matrix that turns the stored picture upright, by columns. */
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

function turned(stored: Pixels, [a, b, c, d]: number[]): Pixels {
  const [width, height] = a === 0 ? [stored.height, stored.width] : [stored.width, stored.height];
  const [from, to] = [new Uint32Array(stored.data.buffer), new Uint32Array(width * height)];
  const [across, down] = [a + b * width, c + d * width];
  const first = (a + c < 0 ? width - 1 : 0) + (b + d < 0 ? (height - 1) * width : 0);
  for (let y = 0; y < stored.height; y++)
    for (let x = 0; x < stored.width; x++) to[first + x * across + y * down] = from[y * stored.width + x];
  return { width, height, data: new Uint8Array(to.buffer) };
}

/** `read` gives a bitmap's exact pixels, which a canvas cannot. */
export async function decodeImage(
  bytes: Uint8Array,
  read: (bitmap: ImageBitmap) => Promise<Pixels>,
): Promise<Pixels | ImageBitmap> {
  const { file, turn } = withoutWebpOrientation(bytes);
  // The defaults would multiply colours by alpha and apply colour profiles, which Pillow does not.
  const settings = { premultiplyAlpha: 'none', colorSpaceConversion: 'none' } as const;
  const bitmap = await createImageBitmap(new Blob([file as BlobPart]), settings).catch(refuseDamaged);
  return turn ? turned(await read(bitmap).finally(() => bitmap.close()), turn) : bitmap;
}
