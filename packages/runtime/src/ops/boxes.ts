/** From a detector's raw outputs to its boxes, as corners (x1, y1, x2, y2). Nothing is read back, and nothing has a gradient. */
import {
  type AnchorGrid,
  decodeBoxesKernel,
  MAX_ANCHOR_CELLS,
  type NmsProblem,
  nmsKernel,
  sizeOf,
} from '@deixis/kernels';
import { Tensor } from '../tensor.js';
import { checkIndices, checkOperandShape, checkType, show } from './checks.js';

export type { AnchorGrid };

export interface DecodeBoxesOptions {
  /** What the deltas of x, y, width and height are divided by. */
  weights?: readonly number[];
  /** [...batch, picks]: decodes only these rows. The index −1 gives zeros. */
  indices?: Tensor;
  /** A height and a width, or a tensor [...batch, 2] of each image's own. */
  clipTo?: readonly number[] | Tensor;
}

function isNumbers(values: readonly number[], length: number): boolean {
  return values?.length === length && values.every(Number.isFinite);
}

function checkAnchors({ width, stride, cells }: AnchorGrid, rows: number): void {
  if (!(cells?.length > 0 && cells.length <= MAX_ANCHOR_CELLS && cells.every((cell) => isNumbers(cell, 4))))
    throw new RangeError(`decodeBoxes: anchors need 1 to ${MAX_ANCHOR_CELLS} cells, each of four numbers`);
  if (!(Number.isInteger(width) && width > 0 && stride > 0) || rows % (width * cells.length) !== 0) {
    throw new RangeError(
      `decodeBoxes: ${rows} deltas do not fill a grid of width ${width} and stride ${stride}, with ${cells.length} anchors at each place`,
    );
  }
}

/** Faster R-CNN's box coder: [...batch, rows, 4 × classes] from `deltas` of that shape, and boxes [...batch, rows, 4] or anchors. */
export function decodeBoxes(
  deltas: Tensor,
  reference: Tensor | AnchorGrid,
  { weights = [1, 1, 1, 1], indices, clipTo }: DecodeBoxesOptions = {},
): Tensor<'f32'> {
  const [boxes, anchors] = reference instanceof Tensor ? [reference] : [undefined, reference];
  const [sizes, size] = clipTo instanceof Tensor ? [clipTo] : [undefined, clipTo];
  checkType('decodeBoxes', 'f32', deltas, boxes, sizes);
  checkType('decodeBoxes', 'i32', indices);
  const leading = deltas.shape.slice(0, -2);
  const [rows, columns] = deltas.shape.slice(-2);
  if (columns % 4 !== 0)
    throw new RangeError(`decodeBoxes: deltas must be [..., rows, 4 × classes]; got ${show(deltas.shape)}`);
  const picks = indices?.shape.at(-1);
  checkOperandShape('decodeBoxes', 'the boxes', boxes, [...leading, rows, 4]);
  checkOperandShape('decodeBoxes', 'indices', indices, [...leading, picks ?? 0]);
  checkOperandShape('decodeBoxes', 'clipTo', sizes, [...leading, 2]);
  if (!boxes) checkAnchors(anchors ?? ({} as AnchorGrid), rows);
  if (indices) checkIndices('decodeBoxes', indices, rows, -1);
  if (!isNumbers(weights, 4) || weights.includes(0))
    throw new RangeError(`decodeBoxes: weights must be four numbers, none zero; got ${weights}`);
  if (size && !isNumbers(size, 2))
    throw new RangeError(`decodeBoxes: clipTo must be a height and a width; got ${size}`);

  const out = deltas.runtime.empty([...leading, picks ?? rows, columns]);
  out.runtime.launch(
    decodeBoxesKernel,
    { batch: sizeOf(leading), rows, classes: columns / 4, anchors, picks, weights, clipTo: sizes ? 'sizes' : size },
    { deltas, boxes, indices, sizes, out },
  );
  return out;
}

export interface NmsOptions {
  /** A box is dropped if its IoU with a better one that was kept is above this. */
  iouThreshold: number;
  /** `i32` [boxes] or [...batch, boxes]. Boxes suppress only those of their own group. */
  groups?: Tensor;
  /** Only scores above it take part. */
  scoreThreshold?: number;
  /** Only boxes with both sides above it take part. */
  minSize?: number;
  maxOutputs?: number;
}

/**
 * Non-maximum suppression of `boxes` [...batch, boxes, 4] by `scores` [...batch, boxes]. `indices` [...batch, maxOutputs]
 * is best first, and −1 from `count` [...batch] on. NaN scores and boxes that are not finite are dropped.
 */
export function nms(
  boxes: Tensor,
  scores: Tensor,
  options: NmsOptions,
): { indices: Tensor<'i32'>; count: Tensor<'i32'> } {
  const { iouThreshold, groups, scoreThreshold, minSize } = options;
  checkType('nms', 'f32', boxes, scores);
  checkType('nms', 'i32', groups);
  if (boxes.shape.length < 2 || boxes.shape.at(-1) !== 4)
    throw new RangeError(`nms: boxes must be [..., boxes, 4]; got ${show(boxes.shape)}`);
  const leading = boxes.shape.slice(0, -2);
  const length = boxes.shape[leading.length];
  const shared = groups?.shape.length === 1;
  checkOperandShape('nms', 'scores', scores, [...leading, length]);
  checkOperandShape('nms', 'groups', groups, shared ? [length] : scores.shape);
  const { maxOutputs = length } = options;
  if (!(iouThreshold >= 0 && iouThreshold <= 1))
    throw new RangeError(`nms: iouThreshold must be between 0 and 1; got ${iouThreshold}`);
  if (!Number.isInteger(maxOutputs) || maxOutputs < 0)
    throw new RangeError(`nms: maxOutputs must be a whole number; got ${maxOutputs}`);
  if ([scoreThreshold, minSize].some(Number.isNaN))
    throw new RangeError('nms: scoreThreshold and minSize cannot be NaN');

  const { runtime } = boxes;
  const problem: NmsProblem = {
    batch: sizeOf(leading),
    boxes: length,
    maxOutputs,
    iouThreshold,
    scoreThreshold,
    minSize,
  };
  if (groups) problem.groups = shared ? 'shared' : 'per-image';
  const [indices, count] = [runtime.empty([...leading, maxOutputs], 'i32'), runtime.empty(leading, 'i32')];
  runtime.launch(nmsKernel, problem, { boxes, scores, groups, indices, count });
  return { indices, count };
}
