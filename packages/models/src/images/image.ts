import { cat, detach, fromTexture, type Runtime, Tensor } from '@deixis/runtime';
import { decodeImage, readLocalImage } from '#models/images';
import { alsoUntil, messageOf, type ReadOptions } from '../sources/files.js';
import { request } from '../sources/http.js';
import type { Size } from './geometry.js';
import { checkHeader, checkSize, type Pixels, toRgba } from './pixels.js';

/** A picture on the GPU: [height, width], each element the four bytes of an RGBA pixel. */
export type Picture = Tensor<'i32'>;

/** A PNG, JPEG or WebP file, or its path or URL. */
type ImageFile = string | URL | Blob | ArrayBuffer | Uint8Array;

export type ImageInput = ImageFile | Pixels | GPUCopyExternalImageSource | GPUTexture | Picture;

type Abortable = Pick<ReadOptions, 'signal'>;

/** COPY_DST, TEXTURE_BINDING and RENDER_ATTACHMENT. */
const TILE_USAGE = 2 | 4 | 16;

/** Unlike `instanceof`, it knows objects from another realm, and needs no global that a host may lack. */
function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

function isFile(image: ImageInput): image is ImageFile {
  return /^(String|URL|Blob|File|ArrayBuffer|Uint8Array)$/.test(tagOf(image));
}

function isPixels(image: object): image is Pixels {
  return 'data' in image;
}

async function bytesOf(file: ImageFile, runtime: Runtime, options: Abortable): Promise<Uint8Array> {
  if (ArrayBuffer.isView(file)) return file;
  if (typeof file !== 'string' && !('href' in file))
    return new Uint8Array('size' in file ? await file.arrayBuffer() : file);
  const local = await readLocalImage(String(file));
  if (local) return local;
  const { signal } = alsoUntil(options, runtime.signal);
  const response = await request(new URL(file, globalThis.location?.href), { signal });
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

function explain(error: unknown, image: unknown): Error {
  const location = typeof image === 'string' || image instanceof URL ? String(image) : '';
  // A URL's query may hold a signature, and a data URL is the whole file.
  const name = /^(data:|$)/i.test(location) ? '' : ` ${location.replace(/^(https?:[^?]*)\?.*/i, '$1').slice(0, 300)}`;
  const reason = messageOf(error).split('\n')[0].replace(/\.$/, '');
  return new Error(`Cannot read the image${name}: ${reason}.`, { cause: error });
}

/** Hands `use` the image, decoded if it is a file. */
async function withDecoded<Result>(
  runtime: Runtime,
  image: ImageInput,
  use: (decoded: Exclude<ImageInput, ImageFile>) => Result,
  options: Abortable = {},
): Promise<Awaited<Result>> {
  let decoded: Pixels | ImageBitmap | undefined;
  try {
    if (isFile(image)) {
      const bytes = await bytesOf(image, runtime, options);
      checkHeader(bytes);
      decoded = await decodeImage(bytes, (bitmap) => readPixels(runtime, bitmap));
      return await use(decoded);
    }
    if (typeof image !== 'object' || image === null) throw new Error(`${image} is not an image`);
    try {
      return await use(image);
    } catch (error) {
      // Chromium on a software adapter cannot hand video straight to WebGPU.
      if ((error as Error).name !== 'OperationError' || !tagOf(image).includes('Video')) throw error;
      decoded = await createImageBitmap(image as ImageBitmapSource);
      return await use(decoded);
    }
  } catch (error) {
    runtime.signal.throwIfAborted();
    options.signal?.throwIfAborted();
    throw explain(error, image);
  } finally {
    if (decoded && 'close' in decoded) decoded.close();
  }
}

export function uploadPixels(runtime: Runtime, pixels: Pixels): Picture {
  const { width, height, data } = toRgba(pixels);
  // `runtime.tensor` would keep a second copy of the integers on the CPU.
  const picture = runtime.empty([height, width], 'i32', 'upload');
  runtime.queue.write(picture.memory, 0, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  return picture;
}

function sizeOfSource(source: GPUCopyExternalImageSource): Size {
  if ('displayWidth' in source) return { width: source.displayWidth, height: source.displayHeight };
  if ('videoWidth' in source) return { width: source.videoWidth, height: source.videoHeight };
  if ('naturalWidth' in source) return { width: source.naturalWidth, height: source.naturalHeight };
  return { width: source.width, height: source.height };
}

/** A source with a side longer than any texture's goes in tiles. */
function copyFromBrowser(runtime: Runtime, source: GPUCopyExternalImageSource): Picture {
  const { device } = runtime;
  const size = sizeOfSource(source);
  checkSize(size);
  const side = device.limits.maxTextureDimension2D;
  const textures: GPUTexture[] = [];
  const tile = (x: number, y: number): Picture => {
    const extent = [Math.min(side, size.width - x), Math.min(side, size.height - y)];
    const texture = device.createTexture({ size: extent, format: 'rgba8unorm', usage: TILE_USAGE });
    textures.push(texture);
    device.queue.copyExternalImageToTexture({ source, origin: [x, y] }, { texture }, extent);
    return fromTexture(runtime, texture, { packed: true }) as Picture;
  };
  const along = (dim: number, length: number, part: (start: number) => Picture): Picture =>
    runtime.scope(() => {
      const parts = Array.from({ length: Math.ceil(length / side) }, (_, index) => part(index * side));
      return parts.length > 1 ? cat(parts, { dim }) : parts[0];
    });
  const destroy = (): void => {
    for (const texture of textures) texture.destroy();
  };
  try {
    return along(0, size.height, (y) => along(1, size.width, (x) => tile(x, y)));
  } finally {
    runtime.queue.afterSubmit(destroy);
  }
}

function toPicture(runtime: Runtime, image: Exclude<ImageInput, ImageFile>): Picture {
  if (image instanceof Tensor) {
    if (image.dtype !== 'i32' || image.shape.length !== 2)
      throw new Error('a tensor must be i32 [height, width], each element the bytes of an RGBA pixel');
    checkSize({ height: image.shape[0], width: image.shape[1] });
    return detach(image);
  }
  if (isPixels(image)) return uploadPixels(runtime, image);
  if (/^(ImageBitmap|VideoFrame|OffscreenCanvas|HTML(Image|Video|Canvas)Element)$/.test(tagOf(image)))
    return copyFromBrowser(runtime, image as GPUCopyExternalImageSource);
  if (!('createView' in image)) throw new Error(`this ${tagOf(image)} is not an image`);
  checkSize(image);
  return fromTexture(runtime, image, { packed: true }) as Picture;
}

/** Brings any image to the GPU; the caller disposes the result. What is on the GPU already stays there. */
export function loadImage(runtime: Runtime, image: ImageInput, options: Abortable = {}): Promise<Picture> {
  return withDecoded(runtime, image, (decoded) => toPicture(runtime, decoded).keep(), options);
}

/** Any image as RGBA bytes. A browser's go by way of the GPU, since a canvas would multiply colours by alpha. */
export function readPixels(runtime: Runtime, image: ImageInput): Promise<Pixels> {
  return withDecoded(runtime, image, async (decoded) => {
    if (isPixels(decoded)) return toRgba(decoded);
    const { shape, words } = runtime.scope(() => {
      const picture = toPicture(runtime, decoded);
      return { shape: picture.shape, words: picture.read() };
    });
    return { width: shape[1], height: shape[0], data: new Uint8Array((await words).buffer) };
  });
}
