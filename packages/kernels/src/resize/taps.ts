/** Pillow's filter weights. They need doubles to round as Pillow's do, so the CPU works them out. */

function sinc(x: number): number {
  return x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x);
}

/** Each filter's weight at a distance below its support. */
const FILTERS = {
  bilinear: { support: 1, weight: (x: number): number => 1 - x },
  bicubic: {
    support: 2,
    weight: (x: number): number => (x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (((x - 5) * x + 8) * x - 4)),
  },
  lanczos: { support: 3, weight: (x: number): number => sinc(x) * sinc(x / 3) },
};

export type ResizeFilter = keyof typeof FILTERS;
export const RESIZE_FILTERS = /* @__PURE__ */ Object.keys(FILTERS) as ResizeFilter[];

const FIXED_POINT_ONE = 2 ** 22;

/** One axis of a resize, from `from` pixels to `to`. */
export class Resampler {
  /** The words that `write` may fill. */
  readonly windowLength: number;
  private readonly scale: number;
  /** Shrinking widens the filter, which is the antialiasing. */
  private readonly stretch: number;

  constructor(
    private readonly filter: ResizeFilter,
    private readonly from: number,
    to: number,
  ) {
    this.scale = from / to;
    this.stretch = Math.max(this.scale, 1);
    this.windowLength = 3 + 2 * Math.ceil(FILTERS[filter].support * this.stretch);
  }

  /** The input pixels that make the output pixel at `position`, the end excluded. */
  span(position: number): [start: number, end: number] {
    const centre = (position + 0.5) * this.scale;
    const reach = FILTERS[this.filter].support * this.stretch;
    return [Math.max(0, Math.trunc(centre - reach + 0.5)), Math.min(this.from, Math.trunc(centre + reach + 0.5))];
  }

  /** Writes a window as filter.wgsl reads it, with `shift` added to its first pixel. */
  write(window: Int32Array, position: number, shift: number): void {
    const { support, weight } = FILTERS[this.filter];
    const [start, end] = this.span(position);
    const centre = (position + 0.5) * this.scale;
    const weights: number[] = [];
    let total = 0;
    for (let pixel = start; pixel < end; pixel++) {
      const distance = Math.abs((pixel - centre + 0.5) * (1 / this.stretch));
      weights.push(distance < support ? weight(distance) : 0);
      total += weights[pixel - start];
    }
    window[0] = start + shift;
    window[1] = end - start;
    weights.forEach((each, i) => {
      window[2 + i] = Math.trunc((each / total) * FIXED_POINT_ONE + (each < 0 ? -0.5 : 0.5));
    });
  }
}
