import { type Windows, windowCount, windowSizes } from '../common/windows/sizes.js';
import { type Kernel, launch } from '../core/plan.js';
import { packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';
import * as shaders from '../generated/conv.js';
import { loopVariants, type Product, panelVariant } from '../matmul/loops/variants.js';
import type { MatmulProblem } from '../matmul/plan.js';
import { chooseLoop, prefersWinograd } from '../selection.js';
import { planWinograd, suitsWinograd, winogradTiles } from '../winograd/plan.js';
import { type Conv2dStore, storeOf } from './store.js';

export { type Pair, type Windows, windowSizes } from '../common/windows/sizes.js';

/** `x` is [batch, height, width, channels], `weight` [filters, ...kernel, channels], and `out` has `filters` channels. */
export interface Conv2dSizes extends Windows {
  filters: number;
}

export interface Conv2dProblem extends Conv2dSizes, Conv2dStore {}

/** As a product: a row for each window, times the transposed weight. */
export function convAsMatmul(sizes: Conv2dSizes): MatmulProblem {
  const { kernel, channels, filters } = sizes;
  return { m: windowCount(sizes), k: kernel[0] * kernel[1] * channels, n: filters, transposeB: true };
}

function chooseConv2d(problem: Conv2dProblem, target: Target): string {
  if (suitsWinograd(problem) && prefersWinograd(problem, winogradTiles(problem), target)) return 'winograd';
  return chooseLoop(convAsMatmul(problem), target);
}

function productOf(problem: Conv2dProblem): Product {
  return {
    sizes: convAsMatmul(problem),
    launch(loop, tiling, slices) {
      const { options, operands, relu } = storeOf(slices ? {} : problem);
      const spec = {
        options: {
          ...tiling.options,
          ...options,
          ...(loop !== 'splitSum' && { WIDTH_X: packWidth(problem.channels) }),
        },
        params: { ...tiling.params, ...windowSizes(problem), relu },
        operands: { ...operands, b: 'weight', out: slices ?? 'out' },
        workgroups: tiling.workgroups,
      };
      if (loop === 'splitSum') return launch(shaders.splitSum, spec);
      const loops = { tiled: shaders.tiled, registerBlock: shaders.registerBlock, panel: shaders.panel };
      return launch(loops[loop], spec);
    },
  };
}

export const conv2dKernel: Kernel<Conv2dProblem> = {
  name: 'conv2d',
  choose: chooseConv2d,
  variants: /* @__PURE__ */ loopVariants(productOf, {
    winograd: { supports: suitsWinograd, plan: planWinograd },
    'subgroup-panel': /* @__PURE__ */ panelVariant(productOf),
  }),
};
