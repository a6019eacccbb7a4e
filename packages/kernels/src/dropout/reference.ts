import { scramble } from '../testing/random.js';
import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { DropoutProblem } from './plan.js';

export function dropoutFactor(position: number, { p, seed }: { p: number; seed: number }): number {
  const draw = (scramble(scramble(position) + seed) >>> 8) / 2 ** 24;
  return draw >= Math.fround(p) ? 1 / (1 - p) : 0;
}

export function dropoutReference(problem: DropoutProblem, { x }: Values): Outputs {
  return { out: tabulate(problem.size, (i) => x[i] * dropoutFactor(i, problem)) };
}
