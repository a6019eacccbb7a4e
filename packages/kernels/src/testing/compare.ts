/** Both relative to the expected value and, for values near zero, to the typical size of the result. */
const TOLERANCE = 1e-4;

export interface Verdict {
  /** The largest relative error against the float64 reference. */
  error: number;
  /** What is wrong, if anything. */
  fault?: string;
}

interface Mismatch {
  error: number;
  index: number;
}

/** The largest error, as a share of the expected value plus the median magnitude. NaN and infinities must match exactly. */
function worstError(actual: ArrayLike<number>, expected: ArrayLike<number>): Mismatch {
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

export function judgeValues(
  name: string,
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance = TOLERANCE,
): Verdict {
  if (actual.length !== expected.length)
    return { error: 1, fault: `${name} has ${actual.length} values, and should have ${expected.length}` };
  const { error, index } = worstError(actual, expected);
  if (error <= tolerance) return { error };
  // Reports are JSON, which has no infinity.
  return {
    error: Math.min(error, Number.MAX_VALUE),
    fault: `${name}[${index}] is ${actual[index]}, and should be ${expected[index]}`,
  };
}
