import { type Lanes, laneVariants } from '../common/lanes.js';
import { type Kernel, type Launch, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import type { Target } from '../core/target.js';
import { elementwiseKernel } from '../elementwise/plan.js';
import * as shaders from '../generated/deformable-attention.js';
import { chooseLanes } from '../selection.js';

export const MAX_DEFORMABLE_LEVELS = 8;

/**
 * `out` [batch, queries, heads, headSize] sums bilinear samples of `value` [batch, pixels, heads, headSize], taken at
 * `locations` [batch, queries, heads, levels, points, 2] and scaled by `weights` [batch, queries, heads, levels, points].
 */
export interface DeformableAttentionProblem {
  batch: number;
  queries: number;
  heads: number;
  headSize: number;
  /** Each level's height and width. `value` holds them one after another. */
  levels: readonly (readonly number[])[];
  points: number;
  /** Set for grid sampling, which has no `weights`: −1 and 1 are the map's edges, or its outer pixels' centres. */
  grid?: 'edges' | 'centres';
}

type Params = { levels: number[] } & Record<
  'levelCount' | 'points' | 'batch' | 'queries' | 'heads' | 'pixels' | 'cells' | 'lanes' | 'gain' | 'inset',
  number
>;

function paramsOf({ batch, queries, heads, levels, points, grid }: DeformableAttentionProblem, lanes: number): Params {
  let [pixels, cells] = [0, 0];
  const table = levels.flatMap(([height, width]) => {
    const entry = [width, height, pixels, cells];
    pixels += height * width;
    cells += (height + 1) * (width + 1);
    return entry;
  });
  const [gain, inset] = [grid ? 0.5 : 1, grid === 'centres' ? 1 : 0];
  return { levels: table, levelCount: levels.length, points, batch, queries, heads, pixels, cells, lanes, gain, inset };
}

function planForward(problem: DeformableAttentionProblem, { options, lanes }: Lanes): Plan {
  const { batch, queries, heads, grid } = problem;
  const forward = launch(shaders.forward, {
    options: { ...options, WEIGHTED: !grid },
    params: paramsOf(problem, lanes),
    operands: { weights: !grid },
    workgroups: ceilDiv(batch * queries * heads * lanes, 64),
  });
  return { launches: [forward] };
}

function planBackward(problem: DeformableAttentionProblem, { options, lanes }: Lanes, target: Target): Plan {
  const { batch, queries, heads, levels, points, grid } = problem;
  const params = paramsOf(problem, lanes);
  const rows = batch * queries * heads;
  const samples = rows * levels.length * points;
  const chainWords = 2 * batch * params.cells * heads;
  const wholeRows = {
    options: { WIDTH: options.WIDTH, WEIGHTED: !grid },
    params: { ...params, lanes: lanes * options.PACKS },
  };
  const zeros = elementwiseKernel.variants.packed.plan(
    { operation: 'identity', shape: [chainWords], inputs: [0] },
    target,
  );
  const launches = [
    launch(shaders.backwardSamples, {
      ...wholeRows,
      operands: { weights: !grid, gradWeights: !grid },
      workgroups: ceilDiv(samples, 64),
    }),
    ...zeros.launches.map(
      (fill): Launch => ({ ...fill, bindings: fill.bindings.map((binding) => ({ ...binding, operand: 'chains' })) }),
    ),
    launch(shaders.link, { ...wholeRows, operands: { weights: !grid }, workgroups: ceilDiv(rows, 64) }),
    launch(shaders.backwardValues, {
      options,
      params,
      operands: { locations: false, weights: false },
      workgroups: ceilDiv(batch * params.pixels * heads * lanes, 64),
    }),
  ];
  return { launches, scratch: { chains: 4 * chainWords, links: 16 * samples } };
}

export const deformableAttentionKernel: Kernel<DeformableAttentionProblem> = {
  name: 'deformableAttention',
  choose: chooseLanes,
  variants: /* @__PURE__ */ laneVariants(({ headSize }) => headSize, 8, planForward),
};

/** `gradValue`, `gradLocations` and `gradWeights` from the inputs and `gradOut`. */
export const deformableAttentionBackwardKernel: Kernel<DeformableAttentionProblem> = {
  name: 'deformableAttentionBackward',
  choose: chooseLanes,
  variants: /* @__PURE__ */ laneVariants(({ headSize }) => headSize, 8, planBackward),
};
