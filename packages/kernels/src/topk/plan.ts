import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import * as shaders from '../generated/topk.js';
import { chooseTopk } from '../selection.js';
import { NARROW_SORT, planSort, type Sort, type SortGeometry, WIDE_SORT } from './sort.js';

/** `values` and `indices` [rows, k]: the largest of each row of `x`, best first. Of equals, the earliest is first. */
export interface TopkProblem {
  rows: number;
  columns: number;
  k: number;
}

function planTopk({ rows, columns, k }: TopkProblem, geometry: SortGeometry): Plan {
  if (k === 0) return { launches: [] };
  const stage = (length: number, groups: number, MEMBERS: boolean, result: Sort['result']): Required<Plan> => {
    const first: Sort['first'] = (params, runs, workgroups) =>
      launch(shaders.select, {
        options: { RUN: geometry.run, MEMBERS },
        params: { ...params, columns, groups, k },
        operands: { runs, winners: MEMBERS },
        workgroups,
      });
    return planSort({ rows, length, keep: k, first, result }, geometry);
  };
  // Two sorts of √(columns × k) each pay once they are a quarter of the row, and save a merge.
  if (columns < 16 * k || columns <= geometry.run * geometry.fanIn) return stage(columns, columns, false, { columns });

  const groups = Math.ceil(Math.sqrt(columns * k));
  const maxima = stage(groups, groups, false, { scratch: 'winners' });
  const members = stage(k * ceilDiv(columns, groups), groups, true, { columns });
  const scratch = { ...members.scratch };
  for (const [name, bytes] of Object.entries(maxima.scratch)) scratch[name] = Math.max(bytes, scratch[name] ?? 0);
  return { launches: [...maxima.launches, ...members.launches], scratch };
}

export const topkKernel: Kernel<TopkProblem> = {
  name: 'topk',
  choose: chooseTopk,
  variants: {
    'wide-merge': { plan: (problem) => planTopk(problem, WIDE_SORT) },
    'narrow-merge': { plan: (problem) => planTopk(problem, NARROW_SORT) },
  },
};
