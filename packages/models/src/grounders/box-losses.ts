import {
  abs,
  add,
  div,
  gatherRows,
  matmul,
  maximum,
  minimum,
  mul,
  reshape,
  select,
  sub,
  sum,
  type Tensor,
} from '@deixis/runtime';
import type { Centred } from '../images/geometry.js';
import { GIOU_WEIGHT, L1_WEIGHT } from './matching.js';

/** A prediction, by its place among all the rows of a tensor, with the box that it should give. */
export interface Pair {
  row: number;
  box: Centred;
  weight: number;
}

/** From centre and size to −left, −top, right and bottom: an intersection is then a minimum, and a hull a maximum. */
const TO_REACH = [-1, 0, 1, 0, 0, -1, 0, 1, 0.5, 0, 0.5, 0, 0, 0.5, 0, 0.5];
const TO_SIDES = [1, 0, 0, 1, 1, 0, 0, 1];

/** The L1 and GIoU terms of all layers' matches at once. `boxes` is [..., 4]. */
export function boxLosses(boxes: Tensor, pairs: readonly Pair[]): { l1: Tensor; giou: Tensor } {
  const rt = boxes.runtime;
  return rt.scope(() => {
    if (pairs.length === 0) return { l1: rt.zeros([]), giou: rt.zeros([]) };
    const each = (value: (pair: Pair) => number): Tensor => rt.tensor(pairs.map(value));
    const predicted = gatherRows(reshape(boxes, [-1, 4]), rt.tensor(Int32Array.from(pairs, ({ row }) => row)));
    const gold = rt.tensor(
      pairs.flatMap(({ box }) => box),
      predicted.shape,
    );
    const [toReach, toSides] = [rt.tensor(TO_REACH, [4, 4]), rt.tensor(TO_SIDES, [4, 2])];
    const area = (reach: Tensor): Tensor => {
      const sides = matmul(reach, toSides, { activation: 'relu' });
      return mul(select(sides, 1, 0), select(sides, 1, 1));
    };
    const [a, b] = [matmul(predicted, toReach), matmul(gold, toReach)];
    const shared = area(minimum(a, b));
    const goldArea = each(({ box }) => box[2] * box[3]);
    const union = sub(add(area(a), goldArea), shared);
    const oneLessGiou = sub(2, add(div(shared, union), div(union, area(maximum(a, b)))));
    const weighed = (losses: Tensor, factor: number): Tensor =>
      sum(
        mul(
          losses,
          each(({ weight }) => factor * weight),
        ),
      );
    return {
      l1: weighed(sum(abs(sub(predicted, gold)), { dim: 1 }), L1_WEIGHT),
      giou: weighed(oneLessGiou, GIOU_WEIGHT),
    };
  });
}
