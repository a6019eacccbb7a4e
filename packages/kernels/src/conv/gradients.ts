import { joinPlans, renamed } from '../common/compose.js';
import { threadPerPack } from '../common/flat.js';
import { type Pair, windowSizes } from '../common/windows/sizes.js';
import { type Kernel, launch, type Plan, planKernel } from '../core/plan.js';
import { packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';
import * as shaders from '../generated/conv.js';
import { splitSum } from '../generated/matmul.js';
import { loopVariants, type Product } from '../matmul/loops/variants.js';
import { matmulKernel } from '../matmul/plan.js';
import { chooseLoop } from '../selection.js';
import { type Conv2dSizes, conv2dKernel, convAsMatmul } from './plan.js';

function hasUnitStride({ stride = [1, 1] }: Conv2dSizes): boolean {
  return stride[0] === 1 && stride[1] === 1;
}

/** With a stride of 1, the gradient is a convolution of `gradOut` with the flipped weight. */
function planFlipped(sizes: Conv2dSizes, target: Target): Plan {
  const { batch, channels, filters, kernel, padding = [0, 0], dilation = [1, 1] } = sizes;
  const { outHeight: height, outWidth: width } = windowSizes(sizes);
  const margin = (axis: number): number => dilation[axis] * (kernel[axis] - 1) - padding[axis];
  const back = { batch, height, width, channels: filters, filters: channels, kernel, dilation };
  const taps = kernel[0] * kernel[1];
  const { packs, workgroups } = threadPerPack(filters * taps * channels, 1);
  return joinPlans([
    {
      launches: [launch(shaders.flip, { params: { filters, taps, channels }, workgroups })],
      scratch: { flipped: 4 * packs },
    },
    renamed(planKernel(conv2dKernel, { ...back, padding: [margin(0), margin(1)] as Pair }, target), {
      x: 'gradOut',
      weight: 'flipped',
      out: 'gradX',
    }),
  ]);
}

/** With any stride, a matmul gives each patch's gradient, and spends nothing on the zeros between windows. */
function planFolded(sizes: Conv2dSizes, target: Target): Plan {
  const { batch, height, width, channels } = sizes;
  const { m, k, n } = convAsMatmul(sizes);
  const { options, workgroups } = threadPerPack(batch * height * width * channels, packWidth(channels));
  return joinPlans([
    renamed(planKernel(matmulKernel, { m, k: n, n: k }, target), { a: 'gradOut', b: 'weight', out: 'patches' }),
    {
      launches: [launch(shaders.fold, { options, params: windowSizes(sizes), workgroups })],
      scratch: { patches: 4 * m * k },
    },
  ]);
}

/** `gradX` from `gradOut` and `weight`. */
export const conv2dInputGradientKernel: Kernel<Conv2dSizes> = {
  name: 'conv2dInputGradient',
  choose: (sizes) => (hasUnitStride(sizes) ? 'flipped-weight' : 'folded-patches'),
  variants: {
    'flipped-weight': { supports: hasUnitStride, plan: planFlipped },
    'folded-patches': { plan: planFolded },
  },
};

function weightGradientOf(sizes: Conv2dSizes): Product {
  const { m, k, n } = convAsMatmul(sizes);
  return {
    sizes: { m: n, k: m, n: k, transposeA: true },
    launch(loop, tiling, slices) {
      const out = slices ?? 'gradWeight';
      if (loop === 'splitSum') {
        return launch(splitSum, { ...tiling, operands: { bias: false, residual: false, preactivation: false, out } });
      }
      return launch(loop === 'tiled' ? shaders.weightGradientTiled : shaders.weightGradientRegisterBlock, {
        options: { ...tiling.options, WIDTH_X: packWidth(sizes.channels) },
        params: { ...tiling.params, ...windowSizes(sizes), relu: 0 },
        operands: { a: 'gradOut', out },
        workgroups: tiling.workgroups,
      });
    },
  };
}

/** `gradWeight` from `gradOut` and `x`. */
export const conv2dWeightGradientKernel: Kernel<Conv2dSizes> = {
  name: 'conv2dWeightGradient',
  choose: (sizes, target) => chooseLoop(weightGradientOf(sizes).sizes, target),
  variants: /* @__PURE__ */ loopVariants(weightGradientOf),
};
