import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hungarianMatches, simOtaMatches } from './matching.js';

const share = (min, max) => fc.integer({ min, max }).map((percent) => percent / 100);
const boxes = (minLength, maxLength) =>
  fc.array(fc.tuple(share(10, 90), share(10, 90), share(5, 60), share(5, 60)), { minLength, maxLength });
const flat = (list) => Float32Array.from(list.flat());

test('the Hungarian matcher finds shuffled copies of the gold boxes', () => {
  fc.assert(
    fc.property(boxes(0, 5), boxes(1, 5), (gold, others) => {
      const predicted = [...others, ...gold.toReversed()];
      const matches = hungarianMatches(flat(predicted), gold, () => 0);
      expect(matches).toHaveLength(gold.length);
      for (const [query, target] of matches) expect(predicted[query]).toEqual(gold[target]);
    }),
    { seed: 1 },
  );
});

test('no matcher uses a query twice, and each serves as many gold boxes as it can', () => {
  fc.assert(
    fc.property(boxes(0, 6), boxes(1, 12), (gold, predicted) => {
      const hungarian = hungarianMatches(flat(predicted), gold, () => 0);
      const simOta = simOtaMatches(flat(predicted), gold, new Float32Array(predicted.length));
      for (const matches of [hungarian, simOta]) expect(new Map(matches).size).toBe(matches.length);
      expect(hungarian).toHaveLength(Math.min(gold.length, predicted.length));
      const served = new Set(simOta.map(([, target]) => target));
      expect(served.size === gold.length || simOta.length === predicted.length).toBe(true);
    }),
    { seed: 1 },
  );
});

test('SimOTA gives a box as many of its best-scoring queries as their overlaps add up to', () => {
  const near = [0.5, 0.5, 0.4, 0.32];
  const matches = simOtaMatches(flat([near, near, near, near]), [[0.5, 0.5, 0.4, 0.4]], Float32Array.of(1, -1, 3, 2));
  expect(matches.map(([query]) => query)).toEqual([2, 3, 0]);
});

test('predictions that are not finite are an error', () => {
  expect(() => hungarianMatches(flat([[0, 0, Number.NaN, 1]]), [[0, 0, 1, 1]], () => 0)).toThrow('not finite');
});
