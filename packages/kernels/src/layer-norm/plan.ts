import { type RowsProblem, rowVariants } from '../common/rows.js';
import { type Kernel, launch } from '../core/plan.js';
import * as shaders from '../generated/layer-norm.js';
import { chooseRows } from '../selection.js';

/** `out` = normalise(`x` + `residual`) · `weight` + `bias`, along each row. */
export interface LayerNormProblem extends RowsProblem {
  eps: number;
  weight?: boolean;
  bias?: boolean;
  residual?: boolean;
  /** Also writes `normalized` [rows, columns] and `inverseStd` [rows], for the backward pass. */
  keepStatistics?: boolean;
}

export const layerNormKernel: Kernel<LayerNormProblem> = {
  name: 'layerNorm',
  choose: chooseRows,
  variants: /* @__PURE__ */ rowVariants((problem, { options, params, workgroups }) => {
    const { eps, weight = false, bias = false, residual = false, keepStatistics = false } = problem;
    const forward = launch(shaders.forward, {
      options: { ...options, RESIDUAL: residual, WEIGHT: weight, BIAS: bias, KEEP_STATISTICS: keepStatistics },
      params: { ...params, eps },
      operands: { residual, weight, bias, normalized: keepStatistics, inverseStd: keepStatistics },
      workgroups,
    });
    return { launches: [forward] };
  }),
};

/** `gradX` from `gradOut`, `normalized`, `inverseStd` and `weight`. */
export interface LayerNormBackwardProblem extends RowsProblem {
  weight?: boolean;
}

export const layerNormBackwardKernel: Kernel<LayerNormBackwardProblem> = {
  name: 'layerNormBackward',
  choose: chooseRows,
  variants: /* @__PURE__ */ rowVariants(({ weight = false }, layout) => ({
    launches: [
      launch(shaders.backward, { ...layout, options: { ...layout.options, WEIGHT: weight }, operands: { weight } }),
    ],
  })),
};
