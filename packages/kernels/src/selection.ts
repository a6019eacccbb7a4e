/**
 * The one table that picks variants and their geometry. Each entry decides for software adapters and for hardware
 * apart, so tuning one never moves the other. The software figures were measured with `deixis bench`; the hardware
 * ones follow published records and have not been timed on a GPU.
 */
import type { AttentionProblem } from './attention/plan.js';
import type { RowsProblem } from './common/rows.js';
import type { Conv2dProblem } from './conv/plan.js';
import { ceilDiv } from './core/shape.js';
import type { Target } from './core/target.js';
import type { DecodeAttentionProblem } from './decode-attention/plan.js';
import type { MatmulProblem } from './matmul/plan.js';
import type { ReduceProblem } from './reduce/plan.js';

/** About the number of workgroups that keeps a mid-sized GPU busy. */
const BUSY_WORKGROUPS = 128;

function tileCount({ m, n, batch = 1 }: MatmulProblem, height: number, width: number): number {
  return batch * ceilDiv(m, height) * ceilDiv(n, width);
}

function cheapest<Choice extends { cost: number }>(choices: Choice[]): Choice {
  return choices.reduce((best, choice) => (choice.cost < best.cost ? choice : best));
}

export function chooseMatmul(problem: MatmulProblem, target: Target): string {
  if (target.adapterClass === 'swiftshader' && target.subgroups) {
    const { down, cost } = chooseRegisterBlock(problem, target);
    if (suitsPanels(problem, target) && choosePanel(problem).cost < cost) return 'subgroup-panel';
    if (down > 1) return 'subgroup-register-block';
  }
  if (target.adapterClass !== 'hardware') return 'register-block';
  if (problem.m <= 8 && problem.k >= 64) return 'few-rows';
  // Larger tiles reuse more, but only pay while there are enough of them, and they are not mostly padding.
  if (problem.m > 64 && problem.n > 32 && tileCount(problem, 128, 64) >= BUSY_WORKGROUPS) return 'tiled-128x64';
  if (problem.m > 32 && problem.n > 32 && tileCount(problem, 64, 64) >= BUSY_WORKGROUPS) return 'tiled-64x64';
  return problem.k >= 256 && tileCount(problem, 32, 32) < 2 * BUSY_WORKGROUPS ? 'split-k' : 'tiled-32x32';
}

/** The matmul's choice among the loops that a convolution shares with it. */
export function chooseLoop(sizes: MatmulProblem, target: Target): string {
  const variant = chooseMatmul(sizes, target);
  return variant === 'few-rows' ? 'split-k' : variant;
}

/**
 * Winograd saves three quarters of the products, but its transforms go through memory: each pixel's takes wide layers
 * to pay for, and the weight's takes many tiles. A GPU does far more arithmetic for each byte that it moves.
 */
export function prefersWinograd({ channels, filters }: Conv2dProblem, tiles: number, target: Target): boolean {
  const [narrowest, fewest] = target.adapterClass === 'hardware' ? [128, 128] : [32, 16];
  return Math.min(channels, filters) >= narrowest && tiles >= fewest;
}

export function chooseSplits(problem: MatmulProblem): number {
  const wanted = ceilDiv(4 * BUSY_WORKGROUPS, tileCount(problem, 32, 32));
  return Math.max(2, Math.min(wanted, Math.floor(problem.k / 64), 64));
}

/**
 * Relative costs: the product of two 4×4 blocks, carrying its sum to the next round, loading a block of A or of B, and
 * compiling that product. A block is [down, across, steps]. SwiftShader's are fitted to timings at 256×528×128, where
 * [16, 2, 2] ran 1.4 times as fast as [4, 2, 2].
 */
const REGISTER_BLOCKS = {
  swiftshader: {
    threads: 4,
    product: 0.4,
    carry: 0.5,
    loadA: 2.8,
    loadB: 2.4,
    compile: 1000,
    blocks: [
      [1, 1, 1],
      [1, 2, 1],
      [4, 1, 1],
      [4, 2, 2],
      [8, 2, 2],
      [16, 2, 2],
    ],
  },
  software: {
    threads: 16,
    product: 1,
    carry: 0,
    loadA: 1.5,
    loadB: 6,
    compile: 0,
    blocks: [
      [1, 1, 1],
      [1, 4, 1],
      [4, 1, 1],
      [8, 1, 1],
      [4, 2, 1],
      [8, 2, 1],
    ],
  },
};

export interface RegisterBlock {
  threads: number;
  down: number;
  across: number;
  steps: number;
  cost: number;
}

/**
 * The block that costs least, counting padding. Compilation is shared among a few hundred launches, which keeps small
 * problems on small shaders.
 */
export function chooseRegisterBlock({ m, n, k, batch = 1 }: MatmulProblem, target: Target): RegisterBlock {
  const swiftShader = target.adapterClass === 'swiftshader';
  const { threads, product, carry, loadA, loadB, compile, blocks } =
    REGISTER_BLOCKS[swiftShader ? 'swiftshader' : 'software'];
  const priced = ([down, across, steps]: number[]): RegisterBlock => {
    const rounds = batch * ceilDiv(m, 4 * down) * ceilDiv(n, 4 * across * threads) * ceilDiv(k, 4 * steps);
    const loadsOfA = swiftShader && target.subgroups ? ceilDiv(down, 4) : down;
    const step = down * across * product + loadsOfA * loadA + across * loadB;
    const cost = rounds * (steps * step + down * across * carry) + compile * down * across * steps;
    return { threads, down, across, steps, cost };
  };
  return cheapest(blocks.map(priced));
}

/** A panel takes 8 KiB for each thread, which only a CPU has to spare. */
export function suitsPanels({ n, transposeA }: MatmulProblem, target: Target): boolean {
  return target.adapterClass !== 'hardware' && target.subgroups && !transposeA && n % 4 === 0;
}

export interface Panel {
  depth: number;
  across: number;
  /** Into how many runs the rows are cut. */
  splits: number;
  cost: number;
}

/**
 * Copying a panel costs as much as 26 rows, so rows are split only to give several cores work. At 196×1024×256, a depth
 * of 256 ran a tenth faster than 128, and took three times as long to compile.
 */
export function choosePanel({ m, n, k, batch = 1 }: MatmulProblem): Panel {
  const { product, loadA, loadB, compile } = REGISTER_BLOCKS.swiftshader;
  const across = n > 32 ? 4 : n > 16 ? 2 : 1;
  const panels = batch * ceilDiv(n, 16 * across);
  const splits = Math.max(1, ceilDiv(m, 1024), Math.min(ceilDiv(8, panels), Math.floor(m / 128)));
  const depths = k <= 160 ? [32 * Math.max(1, ceilDiv(k, 32))] : [64, 128];
  return cheapest(
    depths.map((depth) => {
      const blocks = (depth / 4) * across;
      const row = (loadA * depth) / 64 + (loadB * across) / 2 + (product * blocks) / 4;
      const workgroup = ceilDiv(k, depth) * (2 * loadB * blocks + (row * m) / splits);
      return { depth, across, splits, cost: Math.max(4, panels * splits) * workgroup + 0.3 * compile * blocks };
    }),
  );
}

/** For LayerNorm, softmax and cross-entropy. */
export function chooseRows({ rows, columns }: RowsProblem, target: Target): string {
  const alone = target.adapterClass === 'hardware' ? columns <= 16 : columns <= 4096 || rows >= 4;
  return alone ? 'thread-per-row' : target.subgroups ? 'subgroup-sums' : 'workgroup-per-row';
}

export function chooseReduce({ length, inner }: ReduceProblem, target: Target): string {
  // Across `inner`, threads of their own already read neighbouring memory.
  const alone = target.adapterClass !== 'hardware' || length <= 64 || inner >= 16;
  return alone ? 'thread-per-output' : target.subgroups ? 'subgroup-sums' : 'workgroup-per-output';
}

export function canSplitHeads({ headSize }: AttentionProblem, target: Target): boolean {
  return target.subgroups && headSize % 16 === 0;
}

/** A whole head's six vectors would spill from a GPU thread's registers. */
export function chooseAttentionBackward(problem: AttentionProblem, target: Target): string {
  return target.adapterClass === 'hardware' && canSplitHeads(problem, target) ? 'subgroup-split-heads' : 'direct';
}

export function chooseAttention(problem: AttentionProblem, target: Target): string {
  const { batch, heads, queries, headSize } = problem;
  if (target.adapterClass === 'hardware') {
    const idle = batch * heads * ceilDiv(queries, 64) < BUSY_WORKGROUPS;
    if (idle && canSplitHeads(problem, target)) return 'subgroup-split-heads';
    return queries >= 16 && headSize <= 256 ? 'staged-keys' : 'direct';
  }
  return target.adapterClass === 'swiftshader' && target.subgroups && queries > 8 ? 'subgroup-shared-keys' : 'direct';
}

/** A head over 128 would not fit the registers anyway. On SwiftShader, unrolling costs seconds and gains nothing. */
export function unrollsHeads({ headSize }: AttentionProblem, target: Target): boolean {
  return headSize <= 128 && target.adapterClass !== 'swiftshader';
}

export function chooseCopy(transposes: boolean, target: Target): string {
  return transposes && target.adapterClass === 'hardware' ? 'tiled-transpose' : 'strided';
}

export function chooseDecodeAttention(
  { batch, heads, tokens, headSize }: DecodeAttentionProblem,
  target: Target,
): string {
  const idle = target.adapterClass === 'hardware' && batch * heads * tokens < 32 * BUSY_WORKGROUPS;
  return idle && headSize <= 2048 ? 'split-keys' : 'thread-per-query';
}

/** A step has few rows, so a software adapter's workgroups are one SIMD vector each, to reach more of its cores. */
export function decodeGeometry(
  { headSize }: DecodeAttentionProblem,
  { adapterClass }: Target,
): { threads: number; unroll: boolean } {
  const threads = { hardware: 64, software: 8, swiftshader: 4 }[adapterClass];
  return { threads, unroll: headSize <= 128 && adapterClass !== 'swiftshader' };
}

export function chooseSample({ columns }: RowsProblem, target: Target): string {
  if (columns <= 16) return 'thread-per-row';
  if (target.adapterClass !== 'hardware') return 'narrow-workgroup';
  return target.subgroups ? 'subgroup-sums' : 'workgroup-per-row';
}

/** For RoIAlign and deformable attention. A GPU's neighbouring threads should read neighbouring packs. */
export function chooseLanes(_: unknown, target: Target): string {
  return target.adapterClass === 'hardware' ? 'thread-per-pack' : 'packs-per-thread';
}

/** Finding a pixel's bins costs more than reading them, so a GPU too shares it, while eight lanes remain. */
export function chooseRoiAlignBackward({ channels }: { channels: number }, target: Target): string {
  return channels >= 256 ? 'packs-per-thread' : chooseLanes(undefined, target);
}

export function chooseTopk(_: unknown, target: Target): string {
  return target.adapterClass === 'hardware' ? 'wide-merge' : 'narrow-merge';
}

export function chooseNms(fitsMasks: boolean, target: Target): string {
  if (target.adapterClass !== 'hardware') return 'narrow-sweep';
  return fitsMasks ? 'bitmask' : 'wide-sweep';
}
