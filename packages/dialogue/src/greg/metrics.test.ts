import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groundingScores, vocAveragePrecision } from './metrics.js';

const at = (place) => [100 * place, 0, 50, 50];
const found = (place, score) => ({ box: at(place), score });

test('AP ranks across turns, counts a second box as wrong, and takes the envelope', () => {
  const outcomes = [
    { gold: [at(0), at(1)], predicted: [found(0, 0.8), found(0, 0.9), found(1, 0.5)] },
    { gold: [at(0), at(2)], predicted: [found(1, 0.7), found(0, 0.6)] },
  ];
  // Right at ranks 1, 4 and 5, where the precision is 1, 2/4 and 3/5.
  expect(vocAveragePrecision(outcomes)).toBeCloseTo((1 + 3 / 5 + 3 / 5) / 4, 12);
});

test('AP counts both end pixels and needs over 0.5; the F1s take plain IoU from 0.5', () => {
  const scores = (width) =>
    groundingScores([{ gold: [[0, 0, 9, 9]], predicted: [{ box: [0, 0, width, 9], score: 1 }] }]);
  expect(scores(4)).toMatchObject({ ap: 0, objectF1: 0 });
  expect(scores(4.2)).toMatchObject({ ap: 1, objectF1: 0 });
  expect(scores(4.5)).toMatchObject({ ap: 1, objectF1: 1 });
});

test('Object-F1 sums counts, and mean-F1 gives a turn with no boxes 1 only for silence', () => {
  const scores = groundingScores([
    { gold: [at(0), at(1), at(2)], predicted: [found(0, 0.9), found(1, 0.5), found(2, 0.4)] },
    { gold: [], predicted: [found(0, 0.1)] },
    { gold: [], predicted: [found(0, 0.9), found(1, 0.9)] },
  ]);
  expect(scores).toMatchObject({ precision: 2 / 4, recall: 2 / 3, objectF1: 4 / 7 });
  expect(scores.meanF1).toBeCloseTo((4 / 5 + 1 + 0) / 3, 12);
});

test('AP equals its definition: the mean, over gold boxes, of the best precision at that recall or beyond', () => {
  fc.assert(
    fc.property(fc.array(fc.boolean(), { maxLength: 20 }), fc.nat(3), (hits, missed) => {
      const gold = [...hits.flatMap((hit, i) => (hit ? [at(i)] : [])), ...Array(missed).fill(at(99))];
      const precisions = hits.map((_, i) => hits.slice(0, i + 1).filter(Boolean).length / (i + 1));
      const area = hits.reduce((total, hit, i) => total + (hit ? Math.max(...precisions.slice(i)) : 0), 0);
      const predicted = hits.map((_, i) => found(i, 1 - i / 100)).reverse();
      expect(vocAveragePrecision([{ gold, predicted }])).toBeCloseTo(gold.length ? area / gold.length : 0, 12);
    }),
    { seed: 1 },
  );
});
