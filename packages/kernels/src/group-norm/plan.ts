import { type RowsLayout, type RowsProblem, threadPerRow, workgroupPerRow } from '../common/rows.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { packWidth } from '../core/shape.js';
import * as shaders from '../generated/group-norm.js';
import { chooseRows } from '../selection.js';

/** `gradX` from `gradOut`, `normalized`, `inverseStd` and `weight`. */
export interface GroupNormBackwardProblem {
  batch: number;
  pixels: number;
  channels: number;
  groups: number;
  weight?: boolean;
}

/** `out` = normalise(`x` [batch, pixels, channels]) · `weight` + `bias`, over each image's groups of channels. */
export interface GroupNormProblem extends GroupNormBackwardProblem {
  eps: number;
  bias?: boolean;
  /** Also writes `normalized`, shaped as `x`, and `inverseStd` [batch, groups], for the backward pass. */
  keepStatistics?: boolean;
}

type Layout = RowsLayout & { params: { groups: number; groupPacks: number } };

export function groupsAsRows({ batch, pixels, channels, groups }: GroupNormBackwardProblem): RowsProblem {
  return { rows: batch * groups, columns: (pixels * channels) / groups };
}

function groupKernel<Problem extends GroupNormBackwardProblem>(
  name: string,
  plan: (problem: Problem, layout: Layout) => Plan,
): Kernel<Problem> {
  const planWith = (problem: Problem, layoutOf: (rows: RowsProblem, width: 1 | 4) => RowsLayout): Plan => {
    const { channels, groups } = problem;
    const width = packWidth(channels / groups);
    const layout = layoutOf(groupsAsRows(problem), width);
    return plan(problem, { ...layout, params: { ...layout.params, groups, groupPacks: channels / groups / width } });
  };
  return {
    name,
    choose: (problem, target) => chooseRows(groupsAsRows(problem), target),
    variants: {
      'workgroup-per-row': {
        plan: (problem) => planWith(problem, (rows, width) => workgroupPerRow(rows, false, width)),
      },
      'subgroup-sums': {
        supports: (_, target) => target.subgroups,
        plan: (problem) => planWith(problem, (rows, width) => workgroupPerRow(rows, true, width)),
      },
      'thread-per-row': {
        plan: (problem, target) => planWith(problem, (rows, width) => threadPerRow(rows, target, width)),
      },
    },
  };
}

export const groupNormKernel: Kernel<GroupNormProblem> = /* @__PURE__ */ groupKernel(
  'groupNorm',
  ({ eps, weight = false, bias = false, keepStatistics = false }, { options, params, workgroups }) => {
    const forward = launch(shaders.forward, {
      options: { ...options, WEIGHT: weight, BIAS: bias, KEEP_STATISTICS: keepStatistics },
      params: { ...params, eps },
      operands: { residual: false, weight, bias, normalized: keepStatistics, inverseStd: keepStatistics },
      workgroups,
    });
    return { launches: [forward] };
  },
);

export const groupNormBackwardKernel: Kernel<GroupNormBackwardProblem> = /* @__PURE__ */ groupKernel(
  'groupNormBackward',
  ({ weight = false }, layout) => ({
    launches: [
      launch(shaders.backward, { ...layout, options: { ...layout.options, WEIGHT: weight }, operands: { weight } }),
    ],
  }),
);
