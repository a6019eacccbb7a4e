/** The launch plans of the loops in this folder, for every kernel that is a matrix product at heart. */
import type { Launch, Plan, Variant } from '../../core/plan.js';
import { ceilDiv, packWidth } from '../../core/shape.js';
import type { Target } from '../../core/target.js';
import { choosePanel, chooseRegisterBlock, chooseSplits, suitsPanels } from '../../selection.js';
import type { MatmulProblem } from '../plan.js';

export const TILE_DEPTH = 16;

/** The part of a launch that follows from the product's sizes and its tiles. */
export interface Tiling {
  options: { WIDTH: number; [name: string]: number | string | boolean | undefined };
  params: Record<'batch' | 'm' | 'n' | 'k' | 'strideA' | 'strideB' | 'splits' | 'kPerSplit', number>;
  workgroups: number;
}

export interface Product {
  sizes: MatmulProblem;
  /** One of the loops, with this product's loads and store. Given `slices`, it writes bare sums there instead. */
  launch(loop: 'tiled' | 'registerBlock' | 'panel' | 'splitSum', tiling: Tiling, slices?: 'slices'): Launch;
}

/** For workgroups that cover `height` × `width` of the product, `depth` steps of k at a time. */
export function tilingOf(sizes: MatmulProblem, [height, width, depth]: number[], loopOptions: object): Tiling {
  const { m, n, k, batch = 1, transposeA = false, transposeB = false, sharedA, sharedB } = sizes;
  return {
    options: {
      TRANSPOSE_A: transposeA,
      TRANSPOSE_B: transposeB,
      WIDTH_A: packWidth(transposeA ? m : k),
      WIDTH_B: packWidth(transposeB ? k : n),
      FORMAT: sizes.formatB ?? 'f32',
      RAGGED_K: k % depth !== 0 || k === 0,
      WIDTH: packWidth(n),
      ...loopOptions,
    },
    params: { batch, m, n, k, strideA: sharedA ? 0 : m * k, strideB: sharedB ? 0 : k * n, splits: 1, kPerSplit: k },
    workgroups: batch * ceilDiv(m, height) * ceilDiv(n, width),
  };
}

function tiles(sizes: MatmulProblem, side: number, blocks: number): Tiling {
  return tilingOf(sizes, [4 * side * blocks, 4 * side, TILE_DEPTH], { SIDE: side, BLOCKS: blocks });
}

function planTiled({ sizes, launch }: Product, side: number, blocks: number): Plan {
  return { launches: [launch('tiled', tiles(sizes, side, blocks))] };
}

function planSplitK({ sizes, launch }: Product): Plan {
  const { m, n, k, batch = 1 } = sizes;
  const kPerSplit = TILE_DEPTH * Math.max(1, ceilDiv(k, TILE_DEPTH * chooseSplits(sizes)));
  const splits = Math.max(1, ceilDiv(k, kPerSplit));
  const { options, workgroups, params: whole } = tiles(sizes, 8, 1);
  const params = { ...whole, splits, kPerSplit };
  const { WIDTH } = options;
  return {
    scratch: { slices: 4 * splits * batch * m * n },
    launches: [
      launch('tiled', { options, params, workgroups: workgroups * splits }, 'slices'),
      launch('splitSum', { options: { WIDTH }, params, workgroups: ceilDiv((batch * m * n) / WIDTH, 64) }),
    ],
  };
}

function planRegisterBlock({ sizes, launch }: Product, target: Target, shareA: boolean): Plan {
  const { threads, down, across, steps } = chooseRegisterBlock(sizes, target);
  const tiling = tilingOf(sizes, [4 * down, 4 * across * threads, 4 * steps], {
    COLUMN_DOTS: shareA || target.adapterClass === 'swiftshader',
    SHARE_A: shareA && down >= 4,
    THREADS: threads,
    DOWN: down,
    ACROSS: across,
    STEPS: steps,
    ONE_ROW: sizes.m === 1 && down === 1,
  });
  return { launches: [launch('registerBlock', tiling)] };
}

function planPanel({ sizes, launch }: Product): Plan {
  const { depth, across, splits } = choosePanel(sizes);
  const height = Math.max(1, ceilDiv(sizes.m, splits));
  const tiling = tilingOf(sizes, [height, 16 * across, depth], { DEPTH: depth, ACROSS: across });
  return { launches: [launch('panel', { ...tiling, params: { ...tiling.params, splits } })] };
}

/** For a product that can read A by rows. */
export function panelVariant<Problem>(productOf: (problem: Problem) => Product): Variant<Problem> {
  return {
    supports: (problem, target) => suitsPanels(productOf(problem).sizes, target),
    plan: (problem) => planPanel(productOf(problem)),
  };
}

/** The variants that `chooseMatmul` picks among, and a kernel's `own`. */
export function loopVariants<Problem>(
  productOf: (problem: Problem) => Product,
  own: Record<string, Variant<Problem>> = {},
): Record<string, Variant<Problem>> {
  return {
    'tiled-128x64': { plan: (problem) => planTiled(productOf(problem), 16, 2) },
    'tiled-64x64': { plan: (problem) => planTiled(productOf(problem), 16, 1) },
    'tiled-32x32': { plan: (problem) => planTiled(productOf(problem), 8, 1) },
    'split-k': {
      supports(problem) {
        const { m, n, batch = 1 } = productOf(problem).sizes;
        return batch * m * n <= 2 ** 22;
      },
      plan: (problem) => planSplitK(productOf(problem)),
    },
    ...own,
    'register-block': { plan: (problem, target) => planRegisterBlock(productOf(problem), target, false) },
    'subgroup-register-block': {
      supports: (_, target) => target.subgroups,
      plan: (problem, target) => planRegisterBlock(productOf(problem), target, true),
    },
  };
}
