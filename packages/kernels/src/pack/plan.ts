import { type RowsProblem, rowVariants } from '../common/rows.js';
import { type Kernel, launch } from '../core/plan.js';
import * as shaders from '../generated/pack.js';
import { chooseRows } from '../selection.js';

/** `out` is the f32 matrix `x` in a smaller format. `columns` is a multiple of 4. */
export interface PackProblem extends RowsProblem {
  format: 'f16' | 'q8';
}

export const packKernel: Kernel<PackProblem> = {
  name: 'pack',
  choose: chooseRows,
  variants: /* @__PURE__ */ rowVariants(({ format }, layout) => ({
    launches: [launch(shaders.pack, { ...layout, options: { ...layout.options, FORMAT: format } })],
  })),
};
