import { type Inputs, type Outputs, tabulate } from '../testing/suite.js';
import type { ConvertProblem } from './plan.js';

/** An IEEE 754 number of 16 bits, `fractionBits` of them after the point. */
export function decodeFloat(bits: number, fractionBits: number): number {
  const sign = bits >> 15 ? -1 : 1;
  const [exponent, fraction] = [(bits & 0x7fff) >> fractionBits, (bits % 2 ** fractionBits) / 2 ** fractionBits];
  const bias = 2 ** (14 - fractionBits) - 1;
  if (exponent === 2 * bias + 1) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? 1 + fraction : 2 * fraction) * 2 ** (exponent - bias);
}

export function convertReference({ from, size, columns = size }: ConvertProblem, { x, scales }: Inputs): Outputs {
  if (from === 'f32') return { out: Int32Array.from(x) };
  if (from === 'i32') return { out: Float64Array.from(x) };
  const [bytes, halves] = [new Int8Array(x.buffer), new Uint16Array(x.buffer)];
  if (from === 'q8') return { out: tabulate(size, (i) => bytes[i] * scales[Math.floor(i / columns)]) };
  return { out: tabulate(size, (i) => decodeFloat(halves[i], from === 'f16' ? 10 : 7)) };
}
