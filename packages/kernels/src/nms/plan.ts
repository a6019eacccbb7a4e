import { floatBits } from '../common/float-bits.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import * as shaders from '../generated/nms.js';
import { chooseNms } from '../selection.js';
import { NARROW_SORT, planSort, type Sort, type SortGeometry, WIDE_SORT } from '../topk/sort.js';

/**
 * `indices` [batch, maxOutputs], best first and padded with −1, and `count` [batch], from the corners `boxes`
 * [batch, boxes, 4] and `scores` [batch, boxes].
 */
export interface NmsProblem {
  batch: number;
  boxes: number;
  maxOutputs: number;
  iouThreshold: number;
  /** Boxes suppress only those of their own group. `groups` is [boxes] if shared, and otherwise [batch, boxes]. */
  groups?: 'shared' | 'per-image';
  scoreThreshold?: number;
  minSize?: number;
}

/** The members that a set of chunk.wgsl can hold, and the sets that sweep.wgsl keeps. */
const WIDEST = 128;
const MOST_MASK_BYTES = 2 ** 25;

function maskBytes({ batch, boxes }: NmsProblem): number {
  return 16 * batch * ceilDiv(boxes, WIDEST) ** 2 * WIDEST;
}

function planNms(problem: NmsProblem, geometry: SortGeometry, CHUNK: number, MASKS: boolean): Plan {
  const { batch, boxes, maxOutputs, iouThreshold, groups } = problem;
  const [scoreThreshold, minSize] = floatBits(problem.scoreThreshold ?? Number.NaN, problem.minSize ?? Number.NaN);
  const first: Sort['first'] = (params, runs, workgroups) =>
    launch(shaders.candidates, {
      options: { RUN: geometry.run },
      params: { ...params, scoreThreshold, minSize },
      operands: { runs },
      workgroups,
    });
  const sort = { rows: batch, length: boxes, keep: Math.max(boxes, 1), first, result: { scratch: 'sorted' } };
  const { launches, scratch } = planSort(sort, geometry);

  const params = { batch, boxes, maxOutputs, iouThreshold, groupStride: groups === 'per-image' ? boxes : 0 };
  const GROUPS = groups !== undefined;
  if (MASKS) {
    const workgroups = batch * ceilDiv(boxes, CHUNK) ** 2;
    launches.push(launch(shaders.overlaps, { options: { GROUPS }, params, operands: { groups: GROUPS }, workgroups }));
    scratch.masks = maskBytes(problem);
  } else scratch.keptBoxes = 16 * batch * maxOutputs;
  launches.push(
    launch(shaders.sweep, {
      options: { CHUNK, MASKS, GROUPS: GROUPS && !MASKS },
      params,
      operands: { masks: MASKS, boxes: !MASKS, keptBoxes: !MASKS, groups: GROUPS && !MASKS },
      workgroups: batch,
    }),
  );
  return { launches, scratch };
}

/** The masks of one image of 128 × 128 boxes fill the allowance exactly. */
function fitsMasks(problem: NmsProblem): boolean {
  return maskBytes(problem) <= MOST_MASK_BYTES;
}

export const nmsKernel: Kernel<NmsProblem> = {
  name: 'nms',
  choose: (problem, target) => chooseNms(fitsMasks(problem), target),
  variants: {
    bitmask: { supports: fitsMasks, plan: (problem) => planNms(problem, WIDE_SORT, WIDEST, true) },
    'wide-sweep': { plan: (problem) => planNms(problem, WIDE_SORT, WIDEST, false) },
    'narrow-sweep': { plan: (problem) => planNms(problem, NARROW_SORT, 16, false) },
  },
};
