import { floatBits } from '../common/float-bits.js';
import { type Lanes, laneVariants } from '../common/lanes.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import * as shaders from '../generated/roi-align.js';
import { chooseLanes, chooseRoiAlignBackward } from '../selection.js';

export const MAX_ROI_LEVELS = 5;

/** `out` [boxes, outputHeight, outputWidth, channels] from `boxes` and `map0`, `map1`... [batch, height, width, channels]. */
export interface RoiAlignProblem {
  batch: number;
  channels: number;
  /** Finest first. */
  levels: readonly { height: number; width: number; scale: number }[];
  boxes: number;
  /** Set if `boxes` is [batch, boxes / batch, 4]. Otherwise it is [boxes, 5], each starting with its image's number. */
  grouped?: boolean;
  outputHeight: number;
  outputWidth: number;
  /** Samples along each side of a bin. By default, enough for one in every pixel. */
  samplingRatio?: number;
  aligned?: boolean;
  /** The side of the smallest square that a level of scale 1/16 takes: 224 by default, as in the FPN paper. */
  canonicalSize?: number;
}

/** `gradMap`, for one level, from `boxes` and `gradOut`. */
export interface RoiAlignBackwardProblem extends RoiAlignProblem {
  level: number;
}

type Params = { levels: number[] } & Record<
  'batch' | 'boxes' | 'boxesPerImage' | `output${'Width' | 'Height'}` | 'samplingRatio' | 'aligned' | 'lanes' | 'level',
  number
>;

/** `TILE` in tiles.wgsl. */
const TILE = 4;

function paramsOf(problem: RoiAlignProblem, lanes: number, level = 0): Params {
  const { batch, boxes, grouped, outputHeight, outputWidth, samplingRatio = 0, aligned, canonicalSize = 224 } = problem;
  const levels = Array.from({ length: MAX_ROI_LEVELS }, (_, i) => {
    // Slots past the last level repeat it, for boxes whose area overflows.
    const { height, width, scale } = problem.levels[Math.min(i, problem.levels.length - 1)];
    const leastArea = i < problem.levels.length ? (canonicalSize / 16 / scale) ** 2 : Number.POSITIVE_INFINITY;
    return [width, height, ...floatBits(scale, leastArea)];
  }).flat();
  const boxesPerImage = grouped ? boxes / batch : 0;
  return {
    levels,
    batch,
    boxes,
    boxesPerImage,
    outputHeight,
    outputWidth,
    samplingRatio,
    aligned: aligned ? 1 : 0,
    lanes,
    level,
  };
}

function planForward(problem: RoiAlignProblem, { options, lanes }: Lanes): Plan {
  const { levels, boxes, outputHeight, outputWidth } = problem;
  const count = levels.length;
  const forward = launch(shaders.forward, {
    options: { ...options, LEVELS: count },
    params: paramsOf(problem, lanes),
    operands: { map1: count > 1, map2: count > 2, map3: count > 3, map4: count > 4 },
    workgroups: ceilDiv(boxes * outputHeight * outputWidth * lanes, 64),
  });
  return { launches: [forward] };
}

function planBackward(problem: RoiAlignBackwardProblem, { options, lanes }: Lanes): Plan {
  const { batch, boxes, levels, level } = problem;
  const { height, width } = levels[level];
  const params = paramsOf(problem, lanes, level);
  const words = batch * ceilDiv(height, TILE) * ceilDiv(width, TILE) * ceilDiv(boxes, 32);
  const launches = [
    launch(shaders.listBoxes, { params, workgroups: ceilDiv(words, 64) }),
    launch(shaders.backward, { options, params, workgroups: ceilDiv(batch * height * width * lanes, 64) }),
  ];
  return { launches, scratch: { lists: 4 * words } };
}

export const roiAlignKernel: Kernel<RoiAlignProblem> = {
  name: 'roiAlign',
  choose: chooseLanes,
  variants: /* @__PURE__ */ laneVariants(({ channels }) => channels, 4, planForward),
};

export const roiAlignBackwardKernel: Kernel<RoiAlignBackwardProblem> = {
  name: 'roiAlignBackward',
  choose: chooseRoiAlignBackward,
  variants: /* @__PURE__ */ laneVariants(({ channels }) => channels, 8, planBackward),
};
