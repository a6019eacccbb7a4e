import { floatBits } from '../common/float-bits.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import * as shaders from '../generated/resize.js';
import { Resampler, type ResizeFilter } from './taps.js';

export { RESIZE_FILTERS, type ResizeFilter } from './taps.js';

export interface PixelWindow {
  top: number;
  left: number;
  height: number;
  width: number;
}

export type HeightAndWidth = readonly [height: number, width: number];

/**
 * `out` [...padTo, channels] from `pixels` [height, width], one RGBA word each, and `taps`, which `resizeTaps` makes.
 * The steps are in the order of these fields.
 */
export interface ResizeProblem {
  height: number;
  width: number;
  source?: PixelWindow;
  size: HeightAndWidth;
  filter?: ResizeFilter;
  crop?: PixelWindow;
  /** Swaps left and right. */
  flip?: boolean;
  channelOrder?: 'rgb' | 'bgr';
  /** In bytes' units, and in the output's channel order. */
  mean?: readonly number[];
  std?: readonly number[];
  /** With zeros, below and to the right. */
  padTo?: HeightAndWidth;
  /** A fourth channel is zero. */
  channels?: 3 | 4;
}

/** The problem with its defaults filled in. */
export function completeResize(problem: ResizeProblem): Required<ResizeProblem> {
  const { height, width, size, filter = 'bilinear', flip = false, channelOrder = 'rgb', channels = 3 } = problem;
  const { source = { top: 0, left: 0, height, width }, mean = [0, 0, 0], std = [1, 1, 1] } = problem;
  const { crop = { top: 0, left: 0, height: size[0], width: size[1] }, padTo = [crop.height, crop.width] } = problem;
  return { height, width, source, size, filter, crop, flip, channelOrder, mean, std, padTo, channels };
}

interface Passes {
  across: Resampler;
  down: Resampler;
  /** The rows of the source that the crop depends on. */
  firstRow: number;
  rows: number;
}

function passesOf({ source, size, filter, crop }: Required<ResizeProblem>): Passes {
  const down = new Resampler(filter, source.height, size[0]);
  const [firstRow] = down.span(crop.top);
  const rows = down.span(crop.top + crop.height - 1)[1] - firstRow;
  return { across: new Resampler(filter, source.width, size[1]), down, firstRow, rows };
}

/** The operand `taps`: a window for each column of the result, then one for each row. */
export function resizeTaps(problem: ResizeProblem): Int32Array {
  const complete = completeResize(problem);
  const { source, crop, flip } = complete;
  const { across, down, firstRow } = passesOf(complete);
  const firstWindow = crop.width * across.windowLength;
  const taps = new Int32Array(firstWindow + crop.height * down.windowLength);
  for (let x = 0; x < crop.width; x++)
    across.write(taps.subarray(x * across.windowLength), crop.left + (flip ? crop.width - 1 - x : x), source.left);
  for (let y = 0; y < crop.height; y++)
    down.write(taps.subarray(firstWindow + y * down.windowLength), crop.top + y, -firstRow);
  return taps;
}

function planResize(problem: ResizeProblem): Plan {
  const complete = completeResize(problem);
  const { width: inputWidth, source, crop, channelOrder, mean, std, padTo, channels } = complete;
  const { across, down, firstRow, rows } = passesOf(complete);
  const columns = crop.width;
  const launches = [
    launch(shaders.across, {
      params: { rows, columns, firstRow: source.top + firstRow, inputWidth, windowLength: across.windowLength },
      workgroups: ceilDiv(rows * columns, 256),
    }),
    launch(shaders.down, {
      params: {
        statistics: floatBits(...mean, 0, ...std),
        rows: crop.height,
        columns,
        paddedRows: padTo[0],
        paddedColumns: padTo[1],
        channels,
        reversed: Number(channelOrder === 'bgr'),
        firstWindow: columns * across.windowLength,
        windowLength: down.windowLength,
      },
      operands: { pixels: 'strip' },
      workgroups: ceilDiv(padTo[0] * padTo[1], 256),
    }),
  ];
  return { launches, scratch: { strip: 4 * rows * columns } };
}

export const resizeKernel: Kernel<ResizeProblem> = { name: 'resize', variants: { separable: { plan: planResize } } };
