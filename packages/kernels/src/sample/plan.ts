import { type RowsLayout, type RowsProblem, threadPerRow, workgroupPerRow } from '../common/rows.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import * as shaders from '../generated/sample.js';
import { chooseSample } from '../selection.js';

/** `out` [rows] gets one column of each row of the logits `x`, as an i32. */
export interface SampleProblem extends RowsProblem {
  /** Divides the logits. 0, the default, takes the first of the largest, and ignores the other settings. */
  temperature?: number;
  /** Draws among this many of the largest logits, and any that tie with the last. */
  topK?: number;
  /** Then, among the fewest of the largest whose probabilities add up to this, and any that tie with the last. */
  topP?: number;
  seed?: number;
  /** One seed gives an independent draw at each step. */
  step?: number;
}

function planSample(problem: SampleProblem, layout: RowsLayout): Plan {
  const { columns, temperature = 0, topK = columns, topP = 1, seed = 0, step = 0 } = problem;
  // A GPU may flush a smaller temperature to zero.
  const settings = { temperature: Math.max(temperature, 1e-30), topK: Math.min(topK, columns), topP, seed, step };
  const options = { ...layout.options, DRAW: temperature > 0 };
  return { launches: [launch(shaders.sample, { ...layout, options, params: { ...layout.params, ...settings } })] };
}

export const sampleKernel: Kernel<SampleProblem> = {
  name: 'sample',
  choose: chooseSample,
  variants: {
    'workgroup-per-row': { plan: (problem) => planSample(problem, workgroupPerRow(problem, false, 1)) },
    'subgroup-sums': {
      supports: (_, target) => target.subgroups,
      plan: (problem) => planSample(problem, workgroupPerRow(problem, true, 1)),
    },
    'narrow-workgroup': {
      plan(problem) {
        const layout = workgroupPerRow(problem, false, 1);
        return planSample(problem, { ...layout, options: { ...layout.options, THREADS: 32, LANES: 32 } });
      },
    },
    'thread-per-row': { plan: (problem, target) => planSample(problem, threadPerRow(problem, target, 1)) },
  },
};
