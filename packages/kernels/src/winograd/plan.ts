import { joinPlans, renamed } from '../common/compose.js';
import { type Windows, windowSizes } from '../common/windows/sizes.js';
import type { Conv2dProblem } from '../conv/plan.js';
import { storeOf } from '../conv/store.js';
import { launch, type Plan, planKernel } from '../core/plan.js';
import { ceilDiv, packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';
import * as shaders from '../generated/winograd.js';
import { matmulKernel } from '../matmul/plan.js';

const POINTS = 36;
/** A large map goes through in runs of tiles, so that no scratch buffer for them passes this size. */
const RUN_BYTES = 2 ** 25;

export function suitsWinograd({ kernel, stride = [1, 1], dilation = [1, 1] }: Windows): boolean {
  return `${kernel} ${stride} ${dilation}` === '3,3 1,1 1,1';
}

export function winogradTiles(windows: Windows): number {
  const { images, outHeight, outWidth } = windowSizes(windows);
  return images * ceilDiv(outHeight, 4) * ceilDiv(outWidth, 4);
}

/** Transforms the weight and the tiles, multiplies them as 36 matrices, and transforms the products back. */
export function planWinograd(problem: Conv2dProblem, target: Target): Plan {
  const { channels, filters } = problem;
  const count = winogradTiles(problem);
  const longest = 128 * Math.max(1, Math.floor(RUN_BYTES / (4 * POINTS * Math.max(channels, filters, 1) * 128)));
  const store = storeOf(problem);
  const THREADS = 64;
  const sizes = { ...windowSizes(problem), filters, relu: store.relu };
  const over = (
    items: number,
    length: number,
  ): { options: { WIDTH: number; THREADS: number }; workgroups: number } => ({
    options: { WIDTH: packWidth(length), THREADS },
    workgroups: ceilDiv((items * length) / packWidth(length), THREADS),
  });

  const weight = launch(shaders.weight, {
    ...over(filters, channels),
    params: { ...sizes, firstTile: 0, tiles: 0 },
    operands: { spectra: 'weightSpectra' },
  });
  const plans: Plan[] = [{ launches: [weight], scratch: { weightSpectra: 4 * POINTS * filters * channels } }];
  for (let firstTile = 0; firstTile < count; firstTile += longest) {
    const tiles = Math.min(longest, count - firstTile);
    const params = { ...sizes, firstTile, tiles };
    const product = planKernel(
      matmulKernel,
      { batch: POINTS, m: tiles, k: channels, n: filters, transposeB: true },
      target,
    );
    const { options, workgroups } = over(tiles, filters);
    plans.push(
      {
        launches: [launch(shaders.input, { ...over(tiles, channels), params })],
        scratch: { spectra: 4 * POINTS * tiles * channels, products: 4 * POINTS * tiles * filters },
      },
      renamed(product, { a: 'spectra', b: 'weightSpectra', out: 'products' }),
      {
        launches: [
          launch(shaders.output, {
            options: { ...options, ...store.options },
            params,
            operands: store.operands,
            workgroups,
          }),
        ],
      },
    );
  }
  return joinPlans(plans);
}
