import { type Outputs, sumOver, tabulate, type Values } from '../testing/suite.js';
import { completeResize, type ResizeProblem } from './plan.js';
import { Resampler } from './taps.js';

/** Resizes one line of bytes. */
function resampling(resampler: Resampler, to: number): (position: number, byteAt: (i: number) => number) => number {
  const windows = Array.from({ length: to }, (_, position) => {
    const window = new Int32Array(resampler.windowLength);
    resampler.write(window, position, 0);
    return window;
  });
  return (position, byteAt) => {
    const window = windows[position];
    const sum = sumOver(window[1], (i) => window[2 + i] * byteAt(window[0] + i));
    return Math.min(255, Math.max(0, Math.floor(sum / 2 ** 22 + 0.5)));
  };
}

/** Step by step, on whole pictures. The filter weights are the kernel's own: Pillow's fixtures check those. */
export function resizeReference(problem: ResizeProblem, { pixels }: Values): Outputs {
  const { width, source, size, filter, crop, flip, channelOrder, mean, std, padTo, channels } = completeResize(problem);
  const across = resampling(new Resampler(filter, source.width, size[1]), size[1]);
  const down = resampling(new Resampler(filter, source.height, size[0]), size[0]);
  const planes = (channelOrder === 'bgr' ? [16, 8, 0] : [0, 8, 16]).map((shift) =>
    tabulate(source.height * size[1], (i) => {
      const start = (source.top + Math.floor(i / size[1])) * width + source.left;
      return across(i % size[1], (x) => (pixels[start + x] >> shift) & 255);
    }),
  );
  const out = tabulate(padTo[0] * padTo[1] * channels, (i) => {
    const [y, x, channel] = [Math.floor(i / channels / padTo[1]), Math.floor(i / channels) % padTo[1], i % channels];
    if (y >= crop.height || x >= crop.width || channel === 3) return 0;
    const column = crop.left + (flip ? crop.width - 1 - x : x);
    return (down(crop.top + y, (row) => planes[channel][row * size[1] + column]) - mean[channel]) / std[channel];
  });
  return { out };
}
