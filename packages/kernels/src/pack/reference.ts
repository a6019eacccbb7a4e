import { decodeFloat } from '../convert/reference.js';
import { tabulate } from '../testing/suite.js';
import { type WeightFormat, wordsPerRow } from './format.js';

/** To the nearest normal f16, or zero. */
function halfOf(value: number): number {
  const exponent = Math.floor(Math.log2(Math.abs(value)));
  if (exponent < -14) return 0;
  return (
    (value < 0 ? 0x8000 : 0) |
    Math.min((exponent + 14) * 1024 + Math.round(Math.abs(value) * 2 ** (10 - exponent)), 0x7bff)
  );
}

export function packValues(values: Float32Array, format: WeightFormat, columns: number): Float32Array | Int32Array {
  if (format === 'f32') return values;
  if (format === 'f16') return new Int32Array(Uint16Array.from(values, halfOf).buffer);
  const [rows, words] = [values.length / columns, wordsPerRow(format, columns)];
  const packed = new Int32Array(rows * words);
  const [bytes, scales] = [new Int8Array(packed.buffer), new Float32Array(packed.buffer)];
  for (let row = 0; row < rows; row++) {
    const own = values.subarray(row * columns, (row + 1) * columns);
    const largest = own.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    bytes.set(
      own.map((value) => Math.round((127 * value) / largest)),
      4 * row * words,
    );
    scales[(row + 1) * words - 1] = largest * Math.fround(1 / 127);
  }
  return packed;
}

export function unpackValues(stored: ArrayLike<number>, format: WeightFormat, columns: number): ArrayLike<number> {
  if (format === 'f32') return stored;
  const { buffer } = stored as Int32Array;
  if (format === 'f16') return Float64Array.from(new Uint16Array(buffer), (bits) => decodeFloat(bits, 10));
  const [bytes, scales, words] = [new Int8Array(buffer), new Float32Array(buffer), wordsPerRow(format, columns)];
  return tabulate((stored.length / words) * columns, (i) => {
    const row = Math.floor(i / columns);
    return bytes[4 * row * words + (i % columns)] * scales[(row + 1) * words - 1];
  });
}
