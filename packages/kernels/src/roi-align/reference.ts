import type { Outputs, Values } from '../testing/suite.js';
import type { RoiAlignBackwardProblem, RoiAlignProblem } from './plan.js';

/** A pixel, or a bin, with its weight. */
type Tap = [index: number, weight: number];

/** For each bin along one axis, the pixels that its samples read. */
function binsAlong(problem: RoiAlignProblem, from: number, to: number, bins: number, size: number): Tap[][] {
  const { aligned, samplingRatio = 0 } = problem;
  const start = from - (aligned ? 0.5 : 0);
  const bin = (aligned ? to - from : Math.max(to - from, 1)) / bins;
  const samples = samplingRatio > 0 ? samplingRatio : Math.ceil(bin);
  return Array.from({ length: bins }, (_, index) => {
    const taps: Tap[] = [];
    for (let i = 0; i < samples; i++) {
      const position = start + bin * (index + (i + 0.5) / samples);
      if (position < -1 || position > size) continue;
      const inside = Math.min(Math.max(position, 0), size - 1);
      const low = Math.floor(inside);
      taps.push([low, (1 - (inside - low)) / samples], [Math.min(low + 1, size - 1), (inside - low) / samples]);
    }
    return taps;
  });
}

function levelOf({ levels, canonicalSize = 224 }: RoiAlignProblem, area: number): number {
  const wanted = Math.floor(4 + Math.log2(Math.sqrt(area) / canonicalSize));
  return Math.max(
    0,
    levels.findLastIndex(({ scale }) => -Math.log2(scale) <= wanted),
  );
}

/** Calls `visit` with the offsets of the channels of each output cell and of each pixel that it reads. */
function forEachTap(
  problem: RoiAlignProblem,
  boxes: ArrayLike<number>,
  visit: (level: number, cell: number, pixel: number, weight: number) => void,
): void {
  const { batch, channels, grouped, outputHeight, outputWidth } = problem;
  for (let box = 0; box < problem.boxes; box++) {
    const image = grouped ? Math.floor((box * batch) / problem.boxes) : boxes[5 * box];
    const [x1, y1, x2, y2] = [0, 1, 2, 3].map((i) => boxes[(grouped ? 4 * box : 5 * box + 1) + i]);
    const level = levelOf(problem, (x2 - x1) * (y2 - y1));
    const { height, width, scale } = problem.levels[level];
    const rows = binsAlong(problem, y1 * scale, y2 * scale, outputHeight, height);
    const columns = binsAlong(problem, x1 * scale, x2 * scale, outputWidth, width);
    for (let bin = 0; bin < outputHeight * outputWidth; bin++) {
      const cell = (box * outputHeight * outputWidth + bin) * channels;
      for (const [y, down] of rows[Math.floor(bin / outputWidth)])
        for (const [x, across] of columns[bin % outputWidth])
          visit(level, cell, ((image * height + y) * width + x) * channels, down * across);
    }
  }
}

export function roiAlignReference(problem: RoiAlignProblem, inputs: Values): Outputs {
  const { boxes, outputHeight, outputWidth, channels } = problem;
  const maps = problem.levels.map((_, level) => inputs[`map${level}`]);
  const out = new Float64Array(boxes * outputHeight * outputWidth * channels);
  forEachTap(problem, inputs.boxes, (level, cell, pixel, weight) => {
    const map = maps[level];
    for (let c = 0; c < channels; c++) out[cell + c] += weight * map[pixel + c];
  });
  return { out };
}

export function roiAlignBackwardReference(problem: RoiAlignBackwardProblem, { boxes, gradOut }: Values): Outputs {
  const { batch, channels, levels } = problem;
  const gradMap = new Float64Array(batch * levels[problem.level].height * levels[problem.level].width * channels);
  forEachTap(problem, boxes, (level, cell, pixel, weight) => {
    if (level === problem.level) for (let c = 0; c < channels; c++) gradMap[pixel + c] += weight * gradOut[cell + c];
  });
  return { gradMap };
}
