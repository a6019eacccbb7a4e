import { readFile, stat } from 'node:fs/promises';
import type { Size } from '@deixis/models';
import sharp, { type Metadata, type Sharp } from 'sharp';
import { messageOf } from '../hosts/host.js';
import { isUrl } from './files.js';

const limitMegapixels = 100;
/** As base64, a file must fit in one string. */
const limitMegabytes = 300;

/** Runs `use` on a picture that the user named, turned as a viewer shows it. */
export async function withPicture<Result>(
  path: string,
  use: (picture: Sharp, metadata: Metadata) => Promise<Result>,
): Promise<Result> {
  if (isUrl(path)) throw new Error('The image must be a path, not a URL. Save it as a file first.');
  try {
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isFile()) throw new Error(stats ? 'it is not a file' : 'no such file');
    if (stats.size === 0) throw new Error('it is empty');
    if (stats.size > limitMegabytes * 2 ** 20) throw new Error(`it is over the limit of ${limitMegabytes} MB`);
    const metadata = await sharp(path, { limitInputPixels: false }).metadata();
    if (metadata.width * metadata.height > limitMegapixels * 1e6)
      throw new Error(`it is over the limit of ${limitMegapixels} megapixels`);
    return await use(sharp(path, { autoOrient: true, failOn: 'error' }), metadata);
  } catch (error) {
    const reason = messageOf(error)
      .replace(/^Input file contains unsupported.*/, 'it is not a PNG, JPEG, WebP, AVIF, GIF, TIFF or SVG file')
      .replace(
        /[\s\S]*(?:heif|compression format)[\s\S]*/i,
        'HEIC and damaged AVIF files cannot be decoded; save it as JPEG',
      )
      .split('\n')[0];
    throw new Error(`Cannot read the image ${path}: ${reason}.`);
  }
}

export function pictureSize(path: string): Promise<Size> {
  return withPicture(path, async (_, { autoOrient }) => autoOrient);
}

/** A picture for a job's input, as a data URL. What the hosts cannot decode, or decode differently, becomes a PNG. */
export function readPicture(path: string): Promise<string> {
  return withPicture(path, async (picture, { format, space, hasAlpha }) => {
    const isPlain = ['png', 'jpeg', 'webp'].includes(format) && space !== 'cmyk' && !hasAlpha;
    // Models ignore alpha, and would see black where the user and the drawing have white.
    const flat = picture.flatten({ background: '#fff' });
    const bytes = await (isPlain ? readFile(path) : flat.png({ compressionLevel: 1 }).toBuffer());
    return `data:image/${isPlain ? format : 'png'};base64,${bytes.toString('base64')}`;
  });
}
