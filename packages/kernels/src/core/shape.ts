export type Shape = readonly number[];

/** The most dimensions that a strided kernel walks; `axes` in the WGSL has this length. */
export const MAX_RANK = 8;

export function sizeOf(shape: Shape): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function ceilDiv(value: number, divisor: number): number {
  return Math.ceil(value / divisor);
}

/** 4 if vec4 accesses line up with every one of these lengths, strides or offsets; else 1. */
export function packWidth(...lengths: number[]): 1 | 4 {
  return lengths.every((length) => length % 4 === 0) ? 4 : 1;
}

/** Row-major strides of `shape`, seen as the shape `to` that it broadcasts to: 0 where it repeats. */
export function stridesOf(shape: Shape, to: Shape = shape): number[] {
  const strides = to.map(() => 0);
  for (let back = 1, stride = 1; back <= shape.length; back++) {
    const length = shape[shape.length - back];
    if (length === to[to.length - back]) strides[to.length - back] = stride;
    stride *= length;
  }
  return strides;
}

/** A dimension of a walk over several arrays at once. */
export interface Axis {
  length: number;
  strides: number[];
}

/** The fewest axes that make the same walk, innermost first: each costs a division in the shader. */
export function mergeAxes(shape: Shape, strides: readonly Shape[]): Axis[] {
  const axes: Axis[] = [];
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    if (shape[dim] === 1) continue;
    const inner = axes.at(-1);
    if (inner && strides.every((each, i) => each[dim] === inner.strides[i] * inner.length)) inner.length *= shape[dim];
    else axes.push({ length: shape[dim], strides: strides.map((each) => each[dim]) });
  }
  if (axes.length > MAX_RANK) throw new RangeError(`A tensor has at most ${MAX_RANK} dimensions`);
  return axes.length > 0 ? axes : [{ length: 1, strides: strides.map(() => 1) }];
}

/** The `axes` parameter of strided.wgsl, for threads that take `width` elements of the innermost axis each. */
export function axesParam(axes: Axis[], width: number): number[] {
  return axes.flatMap(({ length, strides: [a = 0, b = 0, c = 0] }, i) =>
    i === 0 ? [length / width, a * width, b * width, c * width] : [length, a, b, c],
  );
}
