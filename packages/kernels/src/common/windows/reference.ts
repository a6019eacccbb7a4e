import type { WindowSizes, Windows } from './sizes.js';

/** Visits the taps of one window that fall inside the map, in reading order. */
export function forEachTap(sizes: WindowSizes, window: number, visit: (tap: number, pixel: number) => void): void {
  const { height, width, outHeight, outWidth, kernelY, kernelX } = sizes;
  const image = Math.floor(window / (outHeight * outWidth));
  const top = (Math.floor(window / outWidth) % outHeight) * sizes.strideY - sizes.paddingY;
  const left = (window % outWidth) * sizes.strideX - sizes.paddingX;
  for (let tap = 0; tap < kernelY * kernelX; tap++) {
    const y = top + Math.floor(tap / kernelX) * sizes.dilationY;
    const x = left + (tap % kernelX) * sizes.dilationX;
    if (y >= 0 && y < height && x >= 0 && x < width) visit(tap, (image * height + y) * width + x);
  }
}

export function mapSize({ batch, height, width, channels }: Omit<Windows, 'kernel'>): number {
  return batch * height * width * channels;
}
