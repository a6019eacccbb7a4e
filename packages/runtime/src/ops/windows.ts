/** Checks that convolution and pooling share. */
import { type Pair, type Windows, windowSizes } from '@deixis/kernels';
import type { Tensor } from '../tensor.js';
import { checkType, show } from './checks.js';

/** One number for both directions, or [height, width]. */
export type Size2d = number | Pair;

/** Keeps the shaders' coordinates far from wrapping round. */
const LARGEST_SIZE = 2 ** 16;

export function pairOf(operation: string, name: string, size: Size2d, least: number): Pair {
  const pair = typeof size === 'number' ? ([size, size] as const) : size;
  const fits = (each: number): boolean => Number.isInteger(each) && each >= least && each <= LARGEST_SIZE;
  if (Array.isArray(pair) && pair.length === 2 && pair.every(fits)) return [pair[0], pair[1]];
  throw new RangeError(
    `${operation}: ${name} must be a whole number from ${least} to ${LARGEST_SIZE}, or a pair of them; got ${JSON.stringify(size)}`,
  );
}

export function mapOf(operation: string, x: Tensor): Omit<Windows, 'kernel'> {
  checkType(operation, 'f32', x);
  if (x.shape.length !== 4)
    throw new RangeError(`${operation} expects [batch, height, width, channels], not ${show(x.shape)}`);
  const [batch, height, width, channels] = x.shape;
  return { batch, height, width, channels };
}

/** [batch, height, width] of the result. */
export function windowGrid(operation: string, windows: Windows): number[] {
  const { images, height, width, outHeight, outWidth } = windowSizes(windows);
  if (height === 0 || width === 0 || outHeight < 1 || outWidth < 1) {
    throw new RangeError(
      `${operation}: a window of ${windows.kernel.join('×')} does not fit a map of ${height}×${width}`,
    );
  }
  return [images, outHeight, outWidth];
}

/** Options that PyTorch has and these operations lack would otherwise be dropped in silence. */
export function checkOptions(operation: string, options: object, known: string[]): void {
  if (typeof options !== 'object' || options === null || 'runtime' in options) {
    throw new TypeError(`${operation} takes its options as { ${known.join(', ')} }`);
  }
  const [unknown] = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name)) ?? [];
  if (unknown) throw new TypeError(`${operation} has no option "${unknown}"; it has ${known.join(', ')}`);
}
