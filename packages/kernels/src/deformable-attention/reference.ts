import { type Outputs, sumOver, type Values } from '../testing/suite.js';
import type { DeformableAttentionProblem } from './plan.js';

/** One of the up to four pixels that a sample reads. */
interface Corner {
  sample: number;
  /** Where the head starts, in `out` and in `value`. */
  row: number;
  pixel: number;
  share: number;
  /** Of the share, by the location's x and y. */
  slopeX: number;
  slopeY: number;
}

export function pixelCount({ levels }: DeformableAttentionProblem): number {
  return sumOver(levels.length, (level) => levels[level][0] * levels[level][1]);
}

function forEachCorner(
  problem: DeformableAttentionProblem,
  locations: ArrayLike<number>,
  visit: (corner: Corner) => void,
): void {
  const { queries, heads, headSize, levels, points, grid } = problem;
  const pixels = pixelCount(problem);
  const starts = levels.map((_, level) => pixelCount({ ...problem, levels: levels.slice(0, level) }));
  const stretch = (size: number): number => (grid ? (grid === 'centres' ? size - 1 : size) / 2 : size);
  const position = (location: number, size: number): number => location * stretch(size) + (grid ? size / 2 : 0) - 0.5;

  for (let sample = 0; sample < locations.length / 2; sample++) {
    const level = Math.floor(sample / points) % levels.length;
    const row = Math.floor(sample / points / levels.length);
    const [height, width] = levels[level];
    const [x, y] = [position(locations[2 * sample], width), position(locations[2 * sample + 1], height)];
    for (let corner = 0; corner < 4; corner++) {
      const [right, below] = [corner % 2, corner >> 1];
      const [column, line] = [Math.floor(x) + right, Math.floor(y) + below];
      if (column < 0 || column >= width || line < 0 || line >= height) continue;
      const [across, down] = [1 - Math.abs(x - column), 1 - Math.abs(y - line)];
      const pixel = Math.floor(row / heads / queries) * pixels + starts[level] + line * width + column;
      visit({
        sample,
        row: row * headSize,
        pixel: (pixel * heads + (row % heads)) * headSize,
        share: across * down,
        slopeX: (2 * right - 1) * down * stretch(width),
        slopeY: (2 * below - 1) * across * stretch(height),
      });
    }
  }
}

export function deformableAttentionReference(
  problem: DeformableAttentionProblem,
  { value, locations, weights }: Values,
): Outputs {
  const { batch, queries, heads, headSize, grid } = problem;
  const out = new Float64Array(batch * queries * heads * headSize);
  forEachCorner(problem, locations, ({ sample, row, pixel, share }) => {
    const factor = share * (grid ? 1 : weights[sample]);
    for (let i = 0; i < headSize; i++) out[row + i] += factor * value[pixel + i];
  });
  return { out };
}

export function deformableAttentionBackwardReference(
  problem: DeformableAttentionProblem,
  { value, locations, weights, gradOut }: Values,
): Outputs {
  const { headSize, grid } = problem;
  const gradValue = new Float64Array(value.length);
  const gradLocations = new Float64Array(locations.length);
  const gradWeights = new Float64Array(locations.length / 2);
  forEachCorner(problem, locations, ({ sample, row, pixel, share, slopeX, slopeY }) => {
    const weight = grid ? 1 : weights[sample];
    let dot = 0;
    for (let i = 0; i < headSize; i++) {
      gradValue[pixel + i] += weight * share * gradOut[row + i];
      dot += value[pixel + i] * gradOut[row + i];
    }
    gradWeights[sample] += share * dot;
    gradLocations[2 * sample] += weight * slopeX * dot;
    gradLocations[2 * sample + 1] += weight * slopeY * dot;
  });
  return grid ? { gradValue, gradLocations } : { gradValue, gradLocations, gradWeights };
}
