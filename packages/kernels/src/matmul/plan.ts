import { type Kernel, launch, type Plan, type Variant } from '../core/plan.js';
import { ceilDiv, packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';
import { type Activation, wgslName } from '../elementwise/operations.js';
import * as shaders from '../generated/matmul.js';
import type { WeightFormat } from '../pack/format.js';
import { chooseMatmul, chooseRegisterBlock, chooseSplits } from '../selection.js';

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

const TILE_DEPTH = 16;

type Spec = Parameters<typeof shaders.tiled.source>[0];

interface Common {
  options: Spec;
  params: Record<'batch' | 'm' | 'n' | 'k' | 'strideA' | 'strideB' | 'splits' | 'kPerSplit', number>;
  operands: { bias: boolean; residual: boolean; preactivation: boolean };
  workgroups: number;
}

/** What all variants share, for workgroups that cover `height` × `width` of the product, `depth` steps of k at a time. */
function common(problem: MatmulProblem, height: number, width: number, depth: number): Common {
  const { m, n, k, batch = 1, transposeA = false, transposeB = false } = problem;
  const { bias = false, residual = false, keepPreactivation = false, activation } = problem;
  return {
    options: {
      TRANSPOSE_A: transposeA,
      TRANSPOSE_B: transposeB,
      WIDTH_A: packWidth(transposeA ? m : k),
      WIDTH_B: packWidth(transposeB ? k : n),
      FORMAT: problem.formatB ?? 'f32',
      RAGGED_K: k % depth !== 0,
      WIDTH: packWidth(n),
      BIAS: bias,
      ACTIVATION: wgslName(activation ?? 'identity'),
      RESIDUAL: residual,
      KEEP_PREACTIVATION: keepPreactivation,
    },
    params: {
      batch,
      m,
      n,
      k,
      strideA: problem.sharedA ? 0 : m * k,
      strideB: problem.sharedB ? 0 : k * n,
      splits: 1,
      kPerSplit: k,
    },
    operands: { bias, residual, preactivation: keepPreactivation },
    workgroups: batch * ceilDiv(m, height) * ceilDiv(n, width),
  };
}

function tiled(side: number, blocks: number): Variant<MatmulProblem> {
  return {
    plan(problem: MatmulProblem): Plan {
      const spec = common(problem, 4 * side * blocks, 4 * side, TILE_DEPTH);
      return {
        launches: [launch(shaders.tiled, { ...spec, options: { ...spec.options, SIDE: side, BLOCKS: blocks } })],
      };
    },
  };
}

function planSplitK(problem: MatmulProblem): Plan {
  const { m, n, k, batch = 1 } = problem;
  const kPerSplit = TILE_DEPTH * Math.max(1, ceilDiv(k, TILE_DEPTH * chooseSplits(problem)));
  const splits = Math.max(1, ceilDiv(k, kPerSplit));
  const whole = common(problem, 32, 32, TILE_DEPTH);
  const bare = { ...problem, bias: false, activation: undefined, residual: false, keepPreactivation: false };
  const slice = common(bare, 32, 32, TILE_DEPTH);
  const params = { ...whole.params, splits, kPerSplit };
  return {
    scratch: { slices: 4 * splits * batch * m * n },
    launches: [
      launch(shaders.tiled, {
        options: { ...slice.options, SIDE: 8, BLOCKS: 1 },
        params,
        operands: { ...slice.operands, out: 'slices' },
        workgroups: slice.workgroups * splits,
      }),
      launch(shaders.splitSum, { ...whole, params, workgroups: ceilDiv((batch * m * n) / packWidth(n), 64) }),
    ],
  };
}

function planFewRows(problem: MatmulProblem): Plan {
  const rows = problem.m <= 1 ? 1 : 4;
  const quads = problem.transposeB ? 2 : 4;
  const spec = common(problem, rows, 4 * quads, 4);
  return { launches: [launch(shaders.fewRows, { ...spec, options: { ...spec.options, ROWS: rows, QUADS: quads } })] };
}

function planRegisterBlock(problem: MatmulProblem, target: Target, shareA: boolean): Plan {
  const { threads, down, across, steps } = chooseRegisterBlock(problem, target);
  const spec = common(problem, 4 * down, 4 * across * threads, 4 * steps);
  const options = {
    ...spec.options,
    SHARE_A: shareA && down % 4 === 0,
    THREADS: threads,
    DOWN: down,
    ACROSS: across,
    STEPS: steps,
    ONE_ROW: problem.m === 1 && down === 1,
  };
  return { launches: [launch(shaders.registerBlock, { ...spec, options })] };
}

function planSubgroupMatrix(problem: MatmulProblem, { subgroupMatrix }: Target): Plan {
  const spec = common(problem, 64, 32, TILE_DEPTH);
  const options = { ...spec.options, FRAGMENT: subgroupMatrix?.fragment, SUBGROUP: subgroupMatrix?.subgroup };
  return { launches: [launch(shaders.subgroupMatrix, { ...spec, options })] };
}

export const matmulKernel: Kernel<MatmulProblem> = {
  name: 'matmul',
  choose: chooseMatmul,
  variants: {
    'tiled-128x64': /* @__PURE__ */ tiled(16, 2),
    'tiled-64x64': /* @__PURE__ */ tiled(16, 1),
    'tiled-32x32': /* @__PURE__ */ tiled(8, 1),
    'split-k': { supports: ({ m, n, batch = 1 }) => batch * m * n <= 2 ** 22, plan: planSplitK },
    'few-rows': { supports: ({ m }) => m <= 64, plan: planFewRows },
    'subgroup-matrix': { supports: (_, target) => target.subgroupMatrix !== undefined, plan: planSubgroupMatrix },
    'register-block': { plan: (problem, target) => planRegisterBlock(problem, target, false) },
    'subgroup-register-block': {
      supports: (_, target) => target.subgroups,
      plan: (problem, target) => planRegisterBlock(problem, target, true),
    },
  },
};
