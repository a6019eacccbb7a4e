import { MAX_ROI_LEVELS, type RoiAlignProblem, roiAlignBackwardKernel, roiAlignKernel } from '@deixis/kernels';
import { record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkType, show } from './checks.js';

export interface RoiAlignOptions {
  outputSize: number | readonly [height: number, width: number];
  /** From the boxes' units to a map's pixels: one for each map. */
  spatialScale?: number | readonly number[];
  /** Samples along each side of a bin. At 0 or less, each box takes enough for one in every pixel. */
  samplingRatio?: number;
  /** Puts pixel centres at halves, as Detectron2 does. */
  aligned?: boolean;
  /** With several maps, the side of the smallest square that the map of scale 1/16 takes. */
  canonicalSize?: number;
}

const MOST_SAMPLES = 64;

function levelsOf(maps: readonly Tensor[], scales: readonly number[]): RoiAlignProblem['levels'] {
  if (maps.length < 1 || maps.length > MAX_ROI_LEVELS)
    throw new RangeError(`roiAlign takes 1 to ${MAX_ROI_LEVELS} maps; got ${maps.length}`);
  if (scales.length !== maps.length || !scales.every((scale, i) => scale > 0 && scale < (scales[i - 1] ?? 1e30)))
    throw new RangeError(
      `roiAlign: spatialScale needs a positive number for each map, finest first; got ${show(scales)}`,
    );
  const [batch, , , channels] = maps[0].shape;
  return maps.map(({ shape }, level) => {
    if (shape.length !== 4 || shape[0] !== batch || shape[3] !== channels || shape.slice(1).includes(0)) {
      const shapes = maps.map((map) => show(map.shape)).join(', ');
      throw new RangeError(
        `roiAlign: maps are [batch, height, width, channels], alike in the first and last; got ${shapes}`,
      );
    }
    return { height: shape[1], width: shape[2], scale: scales[level] };
  });
}

/**
 * [boxes, height, width, channels] from an NHWC map, or from a pyramid of them, in which each box's size picks its level.
 * `boxes` is [boxes, 5], an image's number and then corners, or [batch, boxes, 4]. They get no gradient.
 */
export function roiAlign(map: Tensor | readonly Tensor[], boxes: Tensor, options: RoiAlignOptions): Tensor<'f32'> {
  const { outputSize, spatialScale = 1, samplingRatio = -1, aligned = false, canonicalSize = 224 } = options;
  const maps = [map].flat();
  checkType('roiAlign', 'f32', boxes, ...maps);
  const levels = levelsOf(maps, [spatialScale].flat());
  const [batch, , , channels] = maps[0].shape;
  const grouped = boxes.shape.length === 3;
  if (grouped ? boxes.shape[0] !== batch || boxes.shape[2] !== 4 : boxes.shape.length !== 2 || boxes.shape[1] !== 5)
    throw new RangeError(`roiAlign: boxes must be [boxes, 5] or [${batch}, boxes, 4]; got ${show(boxes.shape)}`);
  const [outputHeight, outputWidth = outputHeight] = [outputSize].flat();
  if (![outputHeight, outputWidth].every((side) => Number.isInteger(side) && side > 0))
    throw new RangeError(`roiAlign: outputSize must be positive whole numbers; got ${outputSize}`);
  if (!Number.isInteger(samplingRatio) || samplingRatio > MOST_SAMPLES)
    throw new RangeError(`roiAlign: samplingRatio must be a whole number up to ${MOST_SAMPLES}; got ${samplingRatio}`);
  if (!(canonicalSize > 0)) throw new RangeError(`roiAlign: canonicalSize must be positive; got ${canonicalSize}`);

  const { runtime } = boxes;
  const count = boxes.size / (grouped ? 4 : 5);
  const sampling = { outputHeight, outputWidth, samplingRatio, aligned, canonicalSize };
  const problem = { batch, channels, levels, boxes: count, grouped, ...sampling };
  const out = runtime.empty([count, outputHeight, outputWidth, channels]);
  runtime.launch(roiAlignKernel, problem, {
    boxes,
    out,
    ...Object.fromEntries(maps.map((each, i) => [`map${i}`, each])),
  });
  return record(out, maps, [boxes], (gradOut, needed) =>
    maps.map(({ shape }, level) => {
      if (!needed[level]) return undefined;
      const gradMap = runtime.empty(shape);
      runtime.launch(roiAlignBackwardKernel, { ...problem, level }, { boxes, gradOut, gradMap });
      return gradMap;
    }),
  );
}
