import { randomBoxes } from '../testing/boxes.js';
import type { Suite } from '../testing/suite.js';
import { type DecodeBoxesProblem, decodeBoxesKernel } from './plan.js';
import { decodeBoxesReference } from './reference.js';

const cells = [
  [-22.6, -11.3, 22.6, 11.3],
  [-16, -16, 16, 16],
  [-11.3, -22.6, 11.3, 22.6],
];
const weights = [10, 10, 5, 5];

export const decodeBoxesSuite: Suite<DecodeBoxesProblem> = {
  kernel: decodeBoxesKernel,
  reference: decodeBoxesReference,
  inputs: ({ batch, rows, classes, anchors, picks, clipTo }, random) => ({
    deltas: random.floats(4 * batch * rows * classes, 5),
    ...(!anchors && { boxes: randomBoxes(random, batch * rows, 96, 128) }),
    ...(picks !== undefined && { indices: random.integers(batch * picks, rows + 1).map((index) => index - 1) }),
    ...(clipTo === 'sizes' && { sizes: random.floats(2 * batch, 30, 100) }),
  }),
  cases: [
    { name: 'capped growth', problem: { batch: 1, rows: 33, classes: 1 } },
    { name: '5 classes, clipped', problem: { batch: 2, rows: 31, classes: 5, weights, clipTo: [96, 128] } },
    {
      name: 'chosen anchors, clipped to each image',
      problem: {
        batch: 2,
        rows: 105,
        classes: 1,
        weights,
        anchors: { width: 7, stride: 16, cells },
        picks: 41,
        clipTo: 'sizes',
      },
    },
    { name: 'no boxes', problem: { batch: 1, rows: 0, classes: 3 } },
    { name: '1000x169', problem: { batch: 1, rows: 1000, classes: 169, weights, clipTo: [96, 128] }, benchmark: true },
  ],
};
