import fc from 'fast-check';
import { expect, test } from 'vitest';
import { iou, toCorners } from '../images/geometry.js';
import { BACKGROUND, matchBoxes, sampleMatches } from './targets.js';

const box = fc.tuple(fc.nat(12), fc.nat(12), fc.nat(12), fc.nat(12));
const seeded = { seed: 4, numRuns: 200 };

test('a candidate answers for the gold box that it overlaps most, if by enough', () => {
  const property = fc.property(fc.array(box), fc.array(box), (candidates, gold) => {
    const matches = matchBoxes(candidates.flatMap(toCorners), gold.map(toCorners), { high: 0.5, low: 0.2 });
    for (const [at, candidate] of candidates.entries()) {
      const most = Math.max(0, ...gold.map((other) => iou(candidate, other)));
      expect([matches[at] >= 0, matches[at] === BACKGROUND]).toEqual([most >= 0.5, most < 0.2]);
      if (matches[at] >= 0) expect(iou(candidate, gold[matches[at]])).toBe(most);
    }
  });
  fc.assert(property, seeded);
});

test('a sample has no repeats, caps the foreground, and fills up with background', () => {
  const labels = fc.int32Array({ min: -2, max: 1, maxLength: 40, size: 'max' });
  const draws = fc.infiniteStream(fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true }));
  const property = fc.property(labels, draws, (matches, stream) => {
    const sample = sampleMatches(matches, 12, 0.25, () => stream.next().value);
    const foreground = Math.min(3, matches.filter((match) => match >= 0).length);
    const background = Math.min(12 - foreground, matches.filter((match) => match === BACKGROUND).length);
    expect(new Set(sample).size).toBe(sample.length);
    const kinds = sample.map((at) => Math.min(matches[at], 0));
    expect(kinds).toEqual([...Array(foreground).fill(0), ...Array(background).fill(BACKGROUND)]);
  });
  fc.assert(property, seeded);
});
