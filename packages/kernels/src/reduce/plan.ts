import { threadPerRow, workgroupPerRow } from '../common/rows.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv, packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';
import * as shaders from '../generated/reduce.js';
import { chooseReduce } from '../selection.js';

/** `out` [outer, inner] = `scale` × the sum or maximum over the middle dimension of `x` [outer, length, inner]. */
export interface ReduceProblem {
  operation: 'sum' | 'max';
  outer: number;
  length: number;
  inner: number;
  /** Sums `x` · `factor`, which has the same shape. */
  factor?: boolean;
  scale?: number;
}

/** A long reduction is cut into runs and then reduced again, which spreads the work and keeps rounding errors small. */
function planReduce(problem: ReduceProblem, target: Target, cooperative: boolean, subgroups = false): Plan {
  const { operation, outer, inner, scale = 1 } = problem;
  const plan: Required<Plan> = { launches: [], scratch: {} };
  const longestRun = cooperative ? 4096 : target.adapterClass === 'hardware' ? 64 : 256;
  for (let x = 'x', { length, factor = false } = problem; x !== 'out'; factor = false) {
    const fold = inner === 1;
    const width = packWidth(fold ? length : inner);
    const packed = fold ? { length: length / width, inner } : { length, inner: inner / width };
    const chunks = Math.max(1, ceilDiv(packed.length, longestRun));
    const out = chunks === 1 ? 'out' : `partial${plan.launches.length}`;
    if (chunks > 1) plan.scratch[out] = 4 * outer * chunks * inner;

    const runs = { rows: outer * chunks * packed.inner, columns: ceilDiv(packed.length, chunks) * width };
    const { options, workgroups } = cooperative
      ? workgroupPerRow(runs, subgroups, width)
      : threadPerRow(runs, target, width);
    plan.launches.push(
      launch(shaders.reduce, {
        options: { ...options, MAXIMUM: operation === 'max', FACTOR: factor, FOLD: fold },
        params: { ...packed, outputs: runs.rows, chunks, scale: chunks === 1 ? scale : 1 },
        operands: { x, factor, out },
        workgroups,
      }),
    );
    [x, length] = [out, chunks];
  }
  return plan;
}

export const reduceKernel: Kernel<ReduceProblem> = {
  name: 'reduce',
  choose: chooseReduce,
  variants: {
    'workgroup-per-output': { plan: (problem, target) => planReduce(problem, target, true) },
    'subgroup-sums': {
      supports: (_, target) => target.subgroups,
      plan: (problem, target) => planReduce(problem, target, true, true),
    },
    'thread-per-output': { plan: (problem, target) => planReduce(problem, target, false) },
  },
};
