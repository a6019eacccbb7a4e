import {
  completeResize,
  type PixelWindow,
  RESIZE_FILTERS,
  type ResizeProblem,
  resizeKernel,
  resizeTaps,
} from '@deixis/kernels';
import type { Tensor } from '../tensor.js';
import { checkChoice, checkType, show } from './checks.js';

export type ResizeOptions = Omit<ResizeProblem, 'height' | 'width'>;

function checkSides(name: string, sides: readonly number[], least: readonly number[]): void {
  if (sides?.length !== 2 || !sides.every((side, i) => Number.isInteger(side) && side >= least[i])) {
    throw new RangeError(
      `resizeImage: ${name} must be a whole height and width of at least ${show(least)}; got ${JSON.stringify(sides)}`,
    );
  }
}

function checkWindow(name: string, window: PixelWindow, within: readonly number[]): void {
  const { top, left, height, width } = window;
  checkSides(`the size of ${name}`, [height, width], [1, 1]);
  const fits = (start: number, side: number, i: number): boolean =>
    Number.isInteger(start) && start >= 0 && start + side <= within[i];
  if (!fits(top, height, 0) || !fits(left, width, 1))
    throw new RangeError(`resizeImage: ${name} ${JSON.stringify(window)} is not within ${show(within)}`);
}

/** [1, height, width, channels] from a picture [height, width] of RGBA words, resized to the bytes that Pillow gives. */
export function resizeImage(pixels: Tensor, options: ResizeOptions): Tensor<'f32'> {
  checkType('resizeImage', 'i32', pixels);
  checkSides('the picture', pixels.shape, [1, 1]);
  checkSides('size', options?.size, [1, 1]);
  const problem = completeResize({ ...options, height: pixels.shape[0], width: pixels.shape[1] });
  const { source, size, filter, crop, channelOrder, mean, std, padTo, channels } = problem;
  checkChoice('resizeImage', 'filter', filter, RESIZE_FILTERS);
  checkChoice('resizeImage', 'channelOrder', channelOrder, ['rgb', 'bgr']);
  checkChoice('resizeImage', 'channels', String(channels), ['3', '4']);
  checkWindow('source', source, pixels.shape);
  checkWindow('crop', crop, size);
  checkSides('padTo', padTo, [crop.height, crop.width]);
  if (![mean, std].every((each) => each.length === 3 && each.every(Number.isFinite)) || std.includes(0))
    throw new RangeError('resizeImage: mean and std must be three numbers each, with no zero in std');

  const { runtime } = pixels;
  return runtime.scope(() => {
    const out = runtime.empty([1, ...padTo, channels]);
    runtime.launch(resizeKernel, problem, { pixels, taps: runtime.tensor(resizeTaps(problem)), out });
    return out;
  });
}
