import { cast, cat, reshape, type Tensor } from '@deixis/runtime';
import { clipBox, fromCorners, scaleBox } from '../images/geometry.js';
import type { PreparedImage } from '../images/preprocess.js';
import type { Detection, DetectorOutputs } from './detectors.js';

/** The tensors end to end, as floats, in one readback. It is queued at once, so a scope may return it. */
export function readTogether(tensors: Tensor[]): Promise<Float32Array> {
  return tensors[0].runtime.scope(() => {
    const flat = tensors.map((x) => reshape(x.dtype === 'i32' ? cast(x, 'f32') : x, [x.size]) as Tensor<'f32'>);
    return cat(flat).read();
  });
}

/** The boxes that score above the threshold, best first, in the original picture's pixels. */
export async function readDetections(
  { boxes, scores, classes, count }: DetectorOutputs,
  { size, original }: PreparedImage,
  labels: readonly string[],
  threshold: number,
): Promise<Detection[]> {
  const rows = scores.size;
  const read = await readTogether([boxes, scores, classes, ...(count ? [count] : [])]);
  return Array.from({ length: read[6 * rows] ?? rows }, (_, row) => {
    const box = scaleBox(
      fromCorners(read.subarray(4 * row)),
      original.width / size.width,
      original.height / size.height,
    );
    return { label: labels[read[5 * rows + row]], score: read[4 * rows + row], box: clipBox(box, original) };
  })
    .filter(({ score }) => score > threshold)
    .sort((a, b) => b.score - a.score);
}
