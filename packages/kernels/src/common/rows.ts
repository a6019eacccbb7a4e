import type { Plan, Variant } from '../core/plan.js';
import { ceilDiv, packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';

export interface RowsProblem {
  rows: number;
  columns: number;
}

/** What a shader built on rows.wgsl needs from its launch. */
export interface RowsLayout {
  options: { WIDTH: number; THREADS: number; LANES: number; SUBGROUPS?: boolean };
  params: { rows: number; packs: number };
  workgroups: number;
}

export function threadPerRow({ rows, columns }: RowsProblem, target: Target, width = packWidth(columns)): RowsLayout {
  const threads = target.adapterClass === 'hardware' ? 64 : 16;
  return {
    options: { WIDTH: width, THREADS: threads, LANES: 1 },
    params: { rows, packs: columns / width },
    workgroups: ceilDiv(rows, threads),
  };
}

export function workgroupPerRow(
  { rows, columns }: RowsProblem,
  subgroups: boolean,
  width = packWidth(columns),
): RowsLayout {
  const packs = columns / width;
  const lanes = packs > 512 ? 256 : packs > 4 ? 64 : 4;
  return {
    options: { WIDTH: width, THREADS: lanes, LANES: lanes, SUBGROUPS: subgroups },
    params: { rows, packs },
    workgroups: rows,
  };
}

/** The variants that every row kernel has. */
export function rowVariants<Problem extends RowsProblem>(
  plan: (problem: Problem, layout: RowsLayout) => Plan,
): Record<string, Variant<Problem>> {
  return {
    'workgroup-per-row': { plan: (problem) => plan(problem, workgroupPerRow(problem, false)) },
    'subgroup-sums': {
      supports: (_, target) => target.subgroups,
      plan: (problem) => plan(problem, workgroupPerRow(problem, true)),
    },
    'thread-per-row': { plan: (problem, target) => plan(problem, threadPerRow(problem, target)) },
  };
}
