import { expect } from 'vitest';

export const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

/** The largest difference must be under 1e-4 of the largest expected value, or of `floor` if that is more. */
export function expectClose(actual, expected, label = 'values', floor = Number.MIN_VALUE) {
  expect(actual.length, label).toBe(expected.length);
  const error =
    largest(Array.from(expected, (value, index) => actual[index] - value)) / Math.max(largest(expected), floor);
  expect(error, label).toBeLessThan(1e-4);
  return error;
}

/** Lists of records must be equal, apart from rounding in one numeric field. */
export function expectRecords(actual, expected, field = 'score') {
  expect(actual).toMatchObject(expected.map((record) => ({ ...record, [field]: expect.any(Number) })));
  return expectClose(
    actual.map((record) => record[field]),
    expected.map((record) => record[field]),
    field,
  );
}

export function expectEncodings(tokenizer, encodings) {
  for (const { text, textPair, maxLength, ids, typeIds } of encodings) {
    const encoding = tokenizer.encode({ text, textPair }, { maxLength, truncation: maxLength !== undefined });
    expect(encoding, JSON.stringify([text, textPair, maxLength])).toEqual({ ids, typeIds });
  }
}
