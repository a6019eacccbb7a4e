import type { Outputs, Values } from '../testing/suite.js';
import { ranking } from '../topk/reference.js';
import type { NmsProblem } from './plan.js';

function iou(a: number[], b: number[]): number {
  const overlap = (axis: number): number =>
    Math.max(0, Math.min(a[axis + 2], b[axis + 2]) - Math.max(a[axis], b[axis]));
  const area = (box: number[]): number => (box[2] - box[0]) * (box[3] - box[1]);
  const intersection = overlap(0) * overlap(1);
  return intersection / (area(a) + area(b) - intersection);
}

export function nmsReference(problem: NmsProblem, { boxes, scores, groups }: Values): Outputs {
  const { batch, maxOutputs, iouThreshold, scoreThreshold, minSize } = problem;
  const indices = new Int32Array(batch * maxOutputs).fill(-1);
  const count = new Int32Array(batch);
  for (let image = 0; image < batch; image++) {
    const start = image * problem.boxes;
    const kept: { box: number[]; group: number }[] = [];
    for (const index of ranking(problem.boxes, (i) => scores[start + i])) {
      const score = scores[start + index];
      const box = [0, 1, 2, 3].map((i) => boxes[4 * (start + index) + i]);
      const group = problem.groups ? groups[problem.groups === 'shared' ? index : start + index] : 0;
      if (kept.length === maxOutputs || Number.isNaN(score) || !box.every(Number.isFinite)) continue;
      if (scoreThreshold !== undefined && score <= Math.fround(scoreThreshold)) continue;
      if (minSize !== undefined && Math.min(box[2] - box[0], box[3] - box[1]) <= minSize) continue;
      if (kept.some((other) => other.group === group && iou(box, other.box) > iouThreshold)) continue;
      indices[image * maxOutputs + kept.length] = index;
      count[image] = kept.push({ box, group });
    }
  }
  return { indices, count };
}
