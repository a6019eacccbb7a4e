/** How each kernel's problem is typed after `--shape`. */
import { ACTIVATIONS, MAX_DEFORMABLE_LEVELS, RESIZE_FILTERS, type Windows, windowSizes } from '@deixis/kernels';

export type Sizes = Record<string, number>;

export interface Grammar {
  /** In the order in which they are written. */
  sizes: string[];
  /** The problem's other fields, unless an option changes them. */
  defaults?: object;
  /** Each option is a flag, a whole number from 1 or from 0, or one of some words. */
  options: Record<string, 'flag' | 'count' | 'whole' | readonly string[]>;
  /** About how many values its operands hold. */
  values(sizes: Sizes): number;
  /** The fields of the problem that follow from what was typed. It throws if that does not fit together. */
  derive?(sizes: Sizes): object;
}

const flags = (...names: string[]): Grammar['options'] => Object.fromEntries(names.map((name) => [name, 'flag']));
const byRows = { sizes: ['rows', 'columns'], values: ({ rows, columns }: Sizes): number => 3 * rows * columns };
const MAP = ['batch', 'height', 'width', 'channels'];

function demand(condition: boolean, complaint: string): void {
  if (!condition) throw new Error(complaint);
}

type Sliding = Windows & Record<'outHeight' | 'outWidth', number>;

function windowsOf({ batch, height, width, channels, window }: Sizes, stride: number, padding: number): Sliding {
  const [kernel, strides, paddings] = [window, stride, padding].map((each) => [each, each] as const);
  const windows = { batch, height, width, channels, kernel, stride: strides, padding: paddings };
  const { outHeight, outWidth } = windowSizes(windows);
  demand(outHeight > 0 && outWidth > 0, 'the window is larger than the padded map');
  return { ...windows, outHeight, outWidth };
}

function convWindows(sizes: Sizes): Sliding {
  return windowsOf(sizes, sizes.stride ?? 1, sizes.padding ?? Math.floor(sizes.window / 2));
}

export const GRAMMARS: Map<string, Grammar> = new Map(
  Object.entries<Grammar>({
    matmul: {
      sizes: ['m', 'k', 'n'],
      options: {
        batch: 'count',
        ...flags('transposeA', 'transposeB', 'sharedA', 'sharedB', 'bias', 'residual'),
        activation: ACTIVATIONS,
        formatB: ['f32', 'f16', 'q8'],
      },
      values: ({ m, k, n, batch = 1 }) => batch * (m * k + k * n + m * n),
      derive({ k, n, transposeB, formatB }) {
        if (String(formatB ?? 'f32') === 'f32') return {};
        demand((transposeB ? k : n) % 4 === 0, 'the rows of a packed b must be a multiple of 4 long');
        return { sharedB: true };
      },
    },
    layerNorm: {
      ...byRows,
      defaults: { eps: 1e-5, weight: true, bias: true },
      options: flags('weight', 'bias', 'residual'),
    },
    softmax: { ...byRows, options: flags('log') },
    attention: {
      sizes: ['batch', 'heads', 'queries', 'keys', 'headSize'],
      options: flags('causal', 'mask'),
      values: ({ batch, heads, queries, keys, headSize }) => 2 * batch * heads * headSize * (queries + keys),
      derive: ({ batch, mask }) => (mask ? { maskRows: batch } : {}),
    },
    conv2d: {
      sizes: [...MAP, 'filters', 'window'],
      options: { stride: 'count', padding: 'whole', ...flags('scale', 'bias', 'residual'), activation: ACTIVATIONS },
      values(sizes) {
        const { batch, height, width, channels, filters, window } = sizes;
        const { outHeight, outWidth } = convWindows(sizes);
        return batch * (height * width * channels + outHeight * outWidth * filters) + filters * window ** 2 * channels;
      },
      derive: convWindows,
    },
    pool2d: {
      sizes: [...MAP, 'window'],
      defaults: { operation: 'max' },
      options: { stride: 'count', padding: 'whole', operation: ['max', 'mean'] },
      values: ({ batch, height, width, channels }) => 2 * batch * height * width * channels,
      derive(sizes) {
        const { window, stride = window, padding = 0 } = sizes;
        demand(window <= 16 * stride, 'the window can be at most 16 times the stride');
        demand(2 * padding <= window, 'the padding can be at most half the window');
        return windowsOf(sizes, stride, padding);
      },
    },
    upsample: {
      sizes: [...MAP, 'outHeight', 'outWidth'],
      options: flags('residual'),
      values: ({ batch, height, width, channels, outHeight, outWidth }) =>
        batch * channels * (height * width + outHeight * outWidth),
    },
    groupNorm: {
      sizes: ['batch', 'pixels', 'channels', 'groups'],
      defaults: { eps: 1e-5, weight: true, bias: true },
      options: {},
      values: ({ batch, pixels, channels }) => 2 * batch * pixels * channels,
      derive({ channels, groups }) {
        demand(channels % groups === 0, 'the groups must divide the channels');
        return {};
      },
    },
    resize: {
      sizes: ['height', 'width', 'outHeight', 'outWidth'],
      options: { filter: RESIZE_FILTERS },
      values: ({ height, width, outHeight, outWidth }) => height * (width + outWidth) + 3 * outHeight * outWidth,
      derive: ({ outHeight, outWidth }) => ({ size: [outHeight, outWidth] }),
    },
    roiAlign: {
      sizes: ['boxes', 'height', 'width', 'channels', 'side'],
      defaults: { batch: 1 },
      options: { aligned: 'flag', samplingRatio: 'count' },
      values: ({ boxes, height, width, channels, side }) => channels * (height * width + boxes * side ** 2),
      derive({ height, width, side, samplingRatio = 0 }) {
        demand(samplingRatio <= 8, 'samplingRatio can be at most 8');
        return { levels: [{ height, width, scale: 1 / 16 }], outputHeight: side, outputWidth: side };
      },
    },
    topk: {
      sizes: ['rows', 'columns', 'k'],
      options: {},
      values: ({ rows, columns, k }) => rows * (columns + 2 * k),
      derive({ rows, columns, k }) {
        demand(k <= columns, 'k can be at most the number of columns');
        demand(rows * columns <= 2 ** 22, 'the check sorts at most 4,194,304 values');
        return {};
      },
    },
    nms: {
      sizes: ['boxes', 'maxOutputs'],
      defaults: { batch: 1, iouThreshold: 0.5 },
      options: {},
      values: ({ boxes, maxOutputs }) => 5 * boxes + maxOutputs,
      derive({ boxes, maxOutputs }) {
        demand(boxes * Math.max(maxOutputs, 256) <= 2 ** 28, 'the check compares at most 268 million pairs of boxes');
        return {};
      },
    },
    deformableAttention: {
      sizes: ['queries', 'heads', 'headSize', 'height', 'width'],
      defaults: { batch: 1, levels: 4, points: 4 },
      options: { batch: 'count', levels: 'count', points: 'count' },
      values: ({ batch, queries, heads, headSize, height, width, levels, points }) =>
        batch * heads * (headSize * (2 * height * width + queries) + 3 * queries * levels * points),
      derive({ height, width, levels }) {
        demand(levels <= MAX_DEFORMABLE_LEVELS, `it takes at most ${MAX_DEFORMABLE_LEVELS} levels`);
        const halved = (_: unknown, level: number): number[] =>
          [height, width].map((side) => Math.ceil(side / 2 ** level));
        return { levels: Array.from({ length: levels }, halved) };
      },
    },
  }),
);
