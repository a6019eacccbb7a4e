import { randomBoxes } from '../testing/boxes.js';
import type { Case, Suite } from '../testing/suite.js';
import { type NmsProblem, nmsKernel } from './plan.js';
import { nmsReference } from './reference.js';

function suppressing(name: string, boxes: number, options: Partial<NmsProblem> = {}): Case<NmsProblem> {
  return { name, problem: { batch: 1, boxes, maxOutputs: boxes, iouThreshold: 0.5, ...options } };
}

const ODD_BOXES = [
  [0, 0, 4, 4],
  [0, 0, 4, 2],
  [2, 2, 2, 2],
  [2, 2, 2, 2],
  [4, 4, 0, 0],
  [4, 0, 0, 4],
  [0, 0, Number.NaN, 4],
  [0, 0, 4, Number.POSITIVE_INFINITY],
  [9, 9, 12, 12],
  [0, 0, 4, 3],
];

export const nmsSuite: Suite<NmsProblem> = {
  kernel: nmsKernel,
  reference: nmsReference,
  inputs: ({ batch, boxes, groups }, random) => ({
    boxes: randomBoxes(random, batch * boxes, 96, 128),
    scores: random.floats(batch * boxes, 0.5, 0.5),
    ...(groups && { groups: random.integers(groups === 'shared' ? boxes : batch * boxes, 3) }),
  }),
  cases: [
    suppressing('1', 1),
    suppressing('no boxes', 0, { batch: 2, maxOutputs: 3 }),
    suppressing('2x701', 701, { batch: 2, iouThreshold: 0.125 }),
    suppressing('shared groups, at most 150', 300, { batch: 3, groups: 'shared', maxOutputs: 150, iouThreshold: 0.25 }),
    suppressing('groups, thresholds', 515, { batch: 2, groups: 'per-image', scoreThreshold: 0.3, minSize: 6 }),
    suppressing('none over the threshold', 40, { scoreThreshold: 1 }),
    {
      ...suppressing('ties, and empty, inverted and infinite boxes', ODD_BOXES.length),
      inputs: () => ({
        boxes: Float32Array.from(ODD_BOXES.flat()),
        scores: Float32Array.of(1, 1, 1, 1, 1, 1, 2, 2, Number.NaN, 1),
      }),
    },
    { ...suppressing('paged', 100), paged: true },
    {
      ...suppressing('1000 of 5000', 5000, { groups: 'shared', maxOutputs: 1000, iouThreshold: 0.75 }),
      benchmark: true,
    },
    {
      ...suppressing('100 of 80000, 2% over the threshold', 80_000, {
        groups: 'shared',
        maxOutputs: 100,
        scoreThreshold: 0.98,
      }),
      benchmark: true,
    },
  ],
};
