import { type RowsProblem, rowVariants } from '../common/rows.js';
import { type Kernel, launch } from '../core/plan.js';
import * as shaders from '../generated/cross-entropy.js';
import { chooseRows } from '../selection.js';

/** `x` [rows, columns] holds logits, and `targets` [rows] the classes. */
export interface CrossEntropyProblem extends RowsProblem {
  ignoreIndex: number;
}

/** `loss` [rows], and `counted` [rows]: 0 where the target is ignored, else 1. */
export const crossEntropyKernel: Kernel<CrossEntropyProblem> = {
  name: 'crossEntropy',
  choose: chooseRows,
  variants: /* @__PURE__ */ rowVariants(({ ignoreIndex }, layout) => ({
    launches: [launch(shaders.forward, { ...layout, params: { ...layout.params, ignoreIndex } })],
  })),
};

/** `gradX` from `gradLoss` [rows]. */
export const crossEntropyBackwardKernel: Kernel<CrossEntropyProblem> = {
  name: 'crossEntropyBackward',
  choose: chooseRows,
  variants: /* @__PURE__ */ rowVariants(({ ignoreIndex }, layout) => ({
    launches: [launch(shaders.backward, { ...layout, params: { ...layout.params, ignoreIndex } })],
  })),
};
