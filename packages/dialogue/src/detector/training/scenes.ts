import { area, type Corners, clipBox, type Size, scaleBox, toCorners } from '@deixis/models';
import type { Box } from '../../conversation.js';
import type { Random } from '../../random.js';
import type { LabelledPixels, PictureSet } from '../pictures.js';
import { collage } from './collage.js';

const CROPS_IN_A_COLLAGE = [2, 9] as const;
/** An object that shows less of itself in a window is not one of its objects. */
const LEAST_VISIBLE = 0.4;

/** The part of a scene inside a box of whole pixels, mirrored if asked. */
export function cut(scene: LabelledPixels, [x, y, width, height]: Box, mirror: boolean): LabelledPixels {
  const data = new Uint8Array(4 * width * height);
  const words = new Uint32Array(data.buffer);
  for (let row = 0; row < height; row++) {
    const start = 4 * ((y + row) * scene.width + x);
    data.set(scene.data.subarray(start, start + 4 * width), 4 * row * width);
    if (mirror) words.subarray(row * width, (row + 1) * width).reverse();
  }
  const objects = scene.objects.flatMap(({ box: whole, label }) => {
    const box = clipBox([whole[0] - x, whole[1] - y, whole[2], whole[3]], { width, height });
    if (mirror) box[0] = width - box[0] - box[2];
    return area(box) > LEAST_VISIBLE * area(whole) ? [{ box, label }] : [];
  });
  return { width, height, data, objects };
}

export function whole(scene: LabelledPixels, mirror: boolean): LabelledPixels {
  return cut(scene, [0, 0, scene.width, scene.height], mirror);
}

/** One of the set's scenes, or a collage of its crops; mirrored half the time. */
export async function drawScene(
  { kind, pictures }: PictureSet,
  { side, scale }: { side: number; scale: number },
  random: Random,
): Promise<LabelledPixels> {
  const count = kind === 'crops' ? random.integer(...CROPS_IN_A_COLLAGE) : 1;
  const drawn = await Promise.all(Array.from({ length: count }, () => random.pick(pictures).read()));
  return whole(kind === 'crops' ? collage(drawn, side, scale, random) : drawn[0], random.chance(0.5));
}

/** The scene's boxes, once it is resized to `size`. */
export function cornersIn({ width, height, objects }: LabelledPixels, size: Size): Corners[] {
  return objects.map(({ box }) => toCorners(scaleBox(box, size.width / width, size.height / height)));
}
