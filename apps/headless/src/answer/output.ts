import { checkOutputs, isSameFile, isUrl } from '../io/files.js';

/** Fails before the work if `--out` cannot take a drawing of `picture`. */
export function checkDrawingPath(out: string | undefined, picture: string | undefined): void {
  if (out === undefined) return;
  if (!/\.png$/i.test(out)) throw new Error(`--out writes a PNG, so ${out} must end in .png.`);
  checkOutputs({ out });
  if (picture && !isUrl(picture) && isSameFile(picture, out))
    throw new Error(`--out would overwrite the picture itself, ${out}.`);
}
