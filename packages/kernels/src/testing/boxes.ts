import type { Random } from './random.js';

/**
 * Corners of boxes of every size from 4 pixels to the picture's, some over its edge. They are multiples of a quarter,
 * so that f32 and float64 decide alike on overlaps and on the number of samples.
 */
export function randomBoxes(random: Random, count: number, height: number, width: number): Float32Array {
  const corners = new Float32Array(4 * count);
  for (let box = 0; box < count; box++) {
    const side = 4 * (Math.min(height, width) / 4) ** random.next();
    const [halfWidth, halfHeight] = random.floats(2, side / 4, side / 2);
    const [x, y] = [width * random.next(), height * random.next()];
    corners.set([x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight], 4 * box);
  }
  return corners.map((value) => Math.round(4 * value) / 4);
}
