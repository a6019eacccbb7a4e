import type { WeightSpec } from './weights.js';

/** `std` is the standard deviation of matrices and tables, transformers' `initializer_range`. */
export interface RandomOptions {
  seed?: number;
  std?: number;
}

const TABLE_SIZE = 1 << 16;
let normalTable: Float32Array | undefined;

function mix(state: number): number {
  const first = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  const second = Math.imul(first ^ (first >>> 15), 0x735a2d97);
  return second ^ (second >>> 15);
}

/** Box-Muller over evenly spread points, in opposite pairs so that the mean is exactly zero. */
function makeNormalTable(): Float32Array {
  const table = new Float32Array(TABLE_SIZE);
  const goldenAngle = Math.PI * (3 - Math.sqrt(5));
  for (let i = 0; i < TABLE_SIZE; i += 2) {
    table[i] = Math.sqrt(-2 * Math.log((i + 1) / TABLE_SIZE)) * Math.cos((i / 2) * goldenAngle);
    table[i + 1] = -table[i];
  }
  return table;
}

/** Looks two values up per hash, which spares a logarithm and a cosine for each. */
function fillNormal(values: Float32Array, key: number, std: number): void {
  normalTable ??= makeNormalTable();
  const table = normalTable;
  // A stride of its own keeps one tensor's stream from being a shifted copy of another's.
  const stride = mix(key ^ 0x9e3779b9) | 1;
  let state = key;
  for (let i = 0; i < values.length; i += 2) {
    state = (state + stride) | 0;
    const bits = mix(state);
    values[i] = table[bits & 0xffff] * std;
    if (i + 1 < values.length) values[i + 1] = table[bits >>> 16] * std;
  }
}

/** A weight's starting values. They depend on its name and the seed alone, not on the order of construction. */
export function initialValues(spec: WeightSpec, { seed = 0, std = 0.02 }: RandomOptions = {}): Float32Array {
  const values = new Float32Array(spec.shape.reduce((size, length) => size * length, 1));
  const init =
    typeof spec.init === 'string'
      ? { normal: { std }, zeros: { std: 0 }, ones: { std: 0, mean: 1 } }[spec.init]
      : spec.init;
  const { std: spread, mean = 0 }: { std: number; mean?: number } = init;
  if (spread > 0) {
    const key = [...`${seed}/${spec.name}`].reduce((hash, letter) => mix(hash + letter.charCodeAt(0)), 1);
    fillNormal(values, key, spread);
  }
  if (mean !== 0) for (let i = 0; i < values.length; i++) values[i] += mean;
  return values;
}
