import type { Plan, Variant } from '../core/plan.js';
import { packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';

/** How threads share the channels of one pixel: `lanes` of them take `PACKS` packs each, interleaved. */
export interface Lanes {
  options: { WIDTH: number; PACKS: number };
  lanes: number;
}

/** The variants of a kernel that samples feature maps. More packs a thread spread the cost of finding the pixels. */
export function laneVariants<Problem>(
  channelsOf: (problem: Problem) => number,
  mostPacks: number,
  plan: (problem: Problem, lanes: Lanes, target: Target) => Plan,
): Record<string, Variant<Problem>> {
  const variant = (most: number): Variant<Problem> => ({
    plan(problem, target) {
      const WIDTH = packWidth(channelsOf(problem));
      const packs = channelsOf(problem) / WIDTH;
      let PACKS = most;
      while (packs % PACKS !== 0) PACKS /= 2;
      return plan(problem, { options: { WIDTH, PACKS }, lanes: packs / PACKS }, target);
    },
  });
  return { 'thread-per-pack': variant(1), 'packs-per-thread': variant(mostPacks) };
}
