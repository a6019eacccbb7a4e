import { floatBits } from '../common/float-bits.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import * as shaders from '../generated/decode-boxes.js';

export const MAX_ANCHOR_CELLS = 12;

/** Anchor (y × width + x) × cells.length + c has the corners `cells[c]`, moved by (x, y) × stride. */
export interface AnchorGrid {
  width: number;
  stride: number;
  cells: readonly (readonly number[])[];
}

/** The corners `out` [batch, picks, classes, 4] from `deltas` [batch, rows, classes, 4] and `boxes` [batch, rows, 4]. */
export interface DecodeBoxesProblem {
  batch: number;
  rows: number;
  classes: number;
  /** In place of `boxes`. */
  anchors?: AnchorGrid;
  /** Set to decode only the rows that `indices` [batch, picks] names. The index −1 gives zeros. */
  picks?: number;
  /** What the deltas of x, y, width and height are divided by. */
  weights?: readonly number[];
  /** A height and a width, or each image's own, in `sizes` [batch, 2]. */
  clipTo?: readonly number[] | 'sizes';
}

function planDecode({
  batch,
  rows,
  classes,
  anchors,
  picks,
  weights = [1, 1, 1, 1],
  clipTo,
}: DecodeBoxesProblem): Plan {
  const options = { ANCHORS: !!anchors, INDICES: picks !== undefined, SIZES: clipTo === 'sizes' };
  const { width = 0, stride = 0, cells = [] } = anchors ?? {};
  const [clipHeight, clipWidth] = typeof clipTo === 'object' ? clipTo : [0, 0];
  const decode = launch(shaders.decode, {
    options,
    params: {
      weights: floatBits(...weights),
      cells: floatBits(...cells.flat()),
      batch,
      rows,
      picks: picks ?? rows,
      classes,
      cellCount: cells.length,
      gridWidth: width,
      stride,
      clips: clipTo ? 1 : 0,
      clipHeight,
      clipWidth,
    },
    operands: { boxes: !anchors, indices: options.INDICES, sizes: options.SIZES },
    workgroups: ceilDiv(batch * (picks ?? rows) * classes, 256),
  });
  return { launches: [decode] };
}

export const decodeBoxesKernel: Kernel<DecodeBoxesProblem> = {
  name: 'decodeBoxes',
  variants: { 'thread-per-box': { plan: planDecode } },
};
