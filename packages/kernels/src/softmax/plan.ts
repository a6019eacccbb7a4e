import { type RowsProblem, rowVariants } from '../common/rows.js';
import { type Kernel, launch } from '../core/plan.js';
import * as shaders from '../generated/softmax.js';
import { chooseRows } from '../selection.js';

export interface SoftmaxProblem extends RowsProblem {
  log?: boolean;
}

/** `out` from `x`, along each row. */
export const softmaxKernel: Kernel<SoftmaxProblem> = {
  name: 'softmax',
  choose: chooseRows,
  variants: /* @__PURE__ */ rowVariants(({ log = false }, layout) => ({
    launches: [launch(shaders.forward, { ...layout, options: { ...layout.options, LOG: log } })],
  })),
};

/** `gradX` from `out` and `gradOut`. */
export const softmaxBackwardKernel: Kernel<SoftmaxProblem> = {
  name: 'softmaxBackward',
  choose: chooseRows,
  variants: /* @__PURE__ */ rowVariants(({ log = false }, layout) => ({
    launches: [launch(shaders.backward, { ...layout, options: { ...layout.options, LOG: log } })],
  })),
};
