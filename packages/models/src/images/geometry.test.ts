import fc from 'fast-check';
import { expect, test } from 'vitest';
import images from '../../test/fixtures/images.json';
import { clipBox, fromCentred, fromCorners, generalizedIou, iou, suppress, toCentred, toCorners } from './geometry.js';
import { resizedSize } from './preprocess.js';

const box = fc.tuple(fc.nat(8), fc.nat(8), fc.nat(6), fc.nat(6));
const check = (property) => fc.assert(property, { seed: 1, numRuns: 300 });

function cellsOf([x, y, width, height]) {
  return Array.from({ length: width * height }, (_, i) => `${x + (i % width)},${y + Math.floor(i / width)}`);
}

test('IoU is the share of cells that two boxes have in common', () => {
  check(
    fc.property(box, box, (a, b) => {
      const either = new Set([...cellsOf(a), ...cellsOf(b)]).size;
      const both = cellsOf(a).length + cellsOf(b).length - either;
      expect(iou(a, b)).toBe(both && both / either);
      expect(generalizedIou(a, b)).toBeLessThanOrEqual(iou(a, b));
      expect(generalizedIou(a, b)).toBeGreaterThanOrEqual(-1);
    }),
  );
  expect(generalizedIou([0, 0, 2, 1], [4, 0, 1, 2])).toBeCloseTo(-6 / 10);
  expect([iou, generalizedIou].map((measure) => measure([780, 603, 0, 2], [780, 603, 0, 2]))).toEqual([0, 0]);
});

test('the forms of a box convert both ways', () => {
  expect([toCorners([1, 2, 4, 6]), toCentred([1, 2, 4, 6])]).toEqual([
    [1, 2, 5, 8],
    [3, 5, 4, 6],
  ]);
  check(fc.property(box, (b) => void expect([fromCorners(toCorners(b)), fromCentred(toCentred(b))]).toEqual([b, b])));
  expect(clipBox([-2, 3, 20, 20], { width: 10, height: 5 })).toEqual([0, 3, 10, 2]);
});

test('suppression keeps exactly the boxes that no better kept box covers', () => {
  check(
    fc.property(fc.array(box, { maxLength: 12 }), (boxes) => {
      const items = boxes.map((box, index) => ({ box, score: (index * 7) % 13 }));
      const kept = suppress(items, 0.3);
      for (const item of items)
        expect(kept.includes(item)).toBe(
          !kept.some(({ box, score }) => score > item.score && iou(box, item.box) > 0.3),
        );
      expect(suppress(items, 0.3, 2)).toEqual(kept.slice(0, 2));
    }),
  );
});

test("resized sizes equal each library's", () => {
  const resized = ([width, height], rule) =>
    Object.values(resizedSize({ width, height }, { shortestEdge: 800, longestEdge: 1333, rule }));
  for (const expected of images.sizes) {
    for (const rule of ['detr', 'torchvision'])
      expect(resized(expected.size, rule), `${rule} ${expected.size}`).toEqual(expected[rule]);
  }
  expect(resized([1886, 1005], 'detectron2')).toEqual([1333, 710]);
  expect(resized([480, 640], 'detectron2')).toEqual([800, 1067]);
  expect(resized([1886, 1005], 'mdetr')).toEqual([1332, 710]);
  expect(resized([9000, 1], 'detr')).toEqual([1333, 1]);
});
