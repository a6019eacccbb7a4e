import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { DecodeBoxesProblem } from './plan.js';

export function decodeBoxesReference(problem: DecodeBoxesProblem, { deltas, boxes, indices, sizes }: Values): Outputs {
  const { batch, rows, classes, anchors, picks = rows, weights = [1, 1, 1, 1], clipTo } = problem;
  function referenceCorner(image: number, row: number, corner: number): number {
    if (!anchors) return boxes[4 * (image * rows + row) + corner];
    const { width, stride, cells } = anchors;
    const place = Math.floor(row / cells.length);
    return cells[row % cells.length][corner] + stride * (corner % 2 ? Math.floor(place / width) : place % width);
  }

  const out = tabulate(4 * batch * picks * classes, (i) => {
    const [pick, axis] = [Math.floor(i / 4 / classes), i % 2];
    const image = Math.floor(pick / picks);
    const row = problem.picks === undefined ? pick % picks : indices[pick];
    if (row === -1) return 0;
    const at = 4 * ((image * rows + row) * classes + (Math.floor(i / 4) % classes));
    const [low, high] = [referenceCorner(image, row, axis), referenceCorner(image, row, axis + 2)];
    const centre = (low + high) / 2 + (deltas[at + axis] / weights[axis]) * (high - low);
    const side = Math.min(Math.exp(deltas[at + axis + 2] / weights[axis + 2]), 1000 / 16) * (high - low);
    const corner = centre + (i % 4 < 2 ? -side : side) / 2;
    if (!clipTo) return corner;
    return Math.min(Math.max(corner, 0), clipTo === 'sizes' ? sizes[2 * image + 1 - axis] : clipTo[1 - axis]);
  });
  return { out };
}
