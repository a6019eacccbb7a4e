import { type Kernel, launch, type Plan } from '../core/plan.js';
import type { Target } from '../core/target.js';
import { type Activation, wgslName } from '../elementwise/operations.js';
import * as shaders from '../generated/matmul.js';
import type { WeightFormat } from '../pack/format.js';
import { chooseMatmul } from '../selection.js';
import { loopVariants, type Product, panelVariant, TILE_DEPTH, type Tiling, tilingOf } from './loops/variants.js';

/** `out` [batch, m, n] = activation(`a` [batch, m, k] · `b` [batch, k, n] + `bias` [n]) + `residual` [batch, m, n]. */
export interface MatmulProblem {
  m: number;
  n: number;
  k: number;
  batch?: number;
  /** The operand is stored with its last two dimensions swapped. */
  transposeA?: boolean;
  transposeB?: boolean;
  /** One matrix serves the whole batch. */
  sharedA?: boolean;
  sharedB?: boolean;
  /** How `b` is stored. Other than as `f32`, it is one matrix for the whole batch. */
  formatB?: WeightFormat;
  bias?: boolean;
  activation?: Activation;
  residual?: boolean;
  /** Also writes the activation's input to `preactivation`, for the backward pass. */
  keepPreactivation?: boolean;
}

type Spec = Tiling & {
  options: Parameters<typeof shaders.tiled.source>[0];
  operands: Record<'bias' | 'residual' | 'preactivation', boolean>;
};

function specOf(problem: Partial<MatmulProblem>, tiling: Tiling): Spec {
  const { bias = false, residual = false, keepPreactivation = false, activation = 'identity' } = problem;
  const options = { BIAS: bias, ACTIVATION: wgslName(activation), RESIDUAL: residual };
  return {
    ...tiling,
    options: { ...tiling.options, ...options, KEEP_PREACTIVATION: keepPreactivation },
    operands: { bias, residual, preactivation: keepPreactivation },
  };
}

function productOf(problem: MatmulProblem): Product {
  return {
    sizes: problem,
    launch(loop, tiling, slices) {
      const spec = specOf(slices ? {} : problem, tiling);
      const operands = { ...spec.operands, out: slices ?? 'out' };
      if (loop === 'splitSum') return launch(shaders.splitSum, spec);
      const loops = { tiled: shaders.tiled, registerBlock: shaders.registerBlock, panel: shaders.panel };
      return launch(loops[loop], { ...spec, operands });
    },
  };
}

function planFewRows(problem: MatmulProblem): Plan {
  const rows = problem.m <= 1 ? 1 : 4;
  const quads = problem.transposeB ? 2 : 4;
  const tiling = tilingOf(problem, [rows, 4 * quads, 4], { ROWS: rows, QUADS: quads });
  return { launches: [launch(shaders.fewRows, specOf(problem, tiling))] };
}

function planSubgroupMatrix(problem: MatmulProblem, { subgroupMatrix }: Target): Plan {
  const options = { FRAGMENT: subgroupMatrix?.fragment, SUBGROUP: subgroupMatrix?.subgroup };
  const tiling = tilingOf(problem, [64, 32, TILE_DEPTH], options);
  return { launches: [launch(shaders.subgroupMatrix, specOf(problem, tiling))] };
}

export const matmulKernel: Kernel<MatmulProblem> = {
  name: 'matmul',
  choose: chooseMatmul,
  variants: /* @__PURE__ */ loopVariants(productOf, {
    'few-rows': { supports: ({ m }) => m <= 64, plan: planFewRows },
    'subgroup-matrix': { supports: (_, target) => target.subgroupMatrix !== undefined, plan: planSubgroupMatrix },
    'subgroup-panel': /* @__PURE__ */ panelVariant(productOf),
  }),
};
