/** Both relative to the expected value and, for values near zero, to the typical size of the result. */
export const TOLERANCE = 1e-4;

export interface Mismatch {
  error: number;
  index: number;
}

/** The largest error, as a share of the expected value plus the median magnitude. NaN and infinities must match exactly. */
export function worstError(actual: ArrayLike<number>, expected: ArrayLike<number>): Mismatch {
  if (actual.length !== expected.length) return { error: Number.POSITIVE_INFINITY, index: 0 };
  // The median, unlike the maximum, does not let one huge value excuse errors in all the others.
  const sample: number[] = [];
  for (let i = 0; i < expected.length; i += 1 + Math.floor(expected.length / 4093)) sample.push(Math.abs(expected[i]));
  const magnitudes = sample.filter((value) => value > 0 && Number.isFinite(value)).sort((a, b) => a - b);
  const typical = Math.max(magnitudes[magnitudes.length >> 1] ?? 1, 1e-30);

  let worst = { error: 0, index: 0 };
  for (let index = 0; index < expected.length; index++) {
    if (actual[index] === expected[index] || Object.is(actual[index], expected[index])) continue;
    const error = Math.abs(actual[index] - expected[index]) / (Math.abs(expected[index]) + typical);
    if (Number.isNaN(error)) return { error: Number.POSITIVE_INFINITY, index };
    if (error > worst.error) worst = { error, index };
  }
  return worst;
}
