import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import type { Target } from '../core/target.js';
import * as shaders from '../generated/attention.js';
import { canSplitHeads, chooseAttention, chooseAttentionBackward, unrollsHeads } from '../selection.js';

/** `out` = softmax(`q` · `k`ᵀ × scale) · `v` for each head. All are [batch, queries or keys, heads × headSize]. */
export interface AttentionProblem {
  batch: number;
  heads: number;
  queries: number;
  keys: number;
  headSize: number;
  /** 1 / √headSize by default. */
  scale?: number;
  /** The rows of `keyMask` [maskRows, keys], a divisor of `batch`; 0 hides a key. Left out if there is no mask. */
  maskRows?: number;
  /** `q` is [batch, queries, 3 × heads × headSize], with the keys and values after the queries; there is no `k` or `v`. */
  fused?: boolean;
  /** Query i sees keys 0 to i. */
  causal?: boolean;
  dropout?: { p: number; seed: number };
  /** Also writes `statistics` [batch, heads, queries, 4], for the backward pass. */
  keepStatistics?: boolean;
}

interface Common {
  options: {
    HEAD_SIZE: number;
    THREADS: number;
    MASK: boolean;
    CAUSAL: boolean;
    DROPOUT: boolean;
    UNROLL: boolean;
    FUSED: boolean;
  };
  params: Record<'batch' | 'heads' | 'queries' | 'keys' | 'maskRepeat' | 'scale' | 'dropout' | 'seed', number>;
  operands: { keyMask: boolean; k: boolean; v: boolean };
  workgroups: number;
}

const THREADS = { hardware: 64, software: 16, swiftshader: 4 };

/** What all three shaders share, where each head needs `threadsPerHead`. */
function common(problem: AttentionProblem, target: Target, threads: number, threadsPerHead: number): Common {
  const {
    batch,
    heads,
    queries,
    keys,
    headSize,
    scale = headSize ** -0.5,
    maskRows,
    causal = false,
    fused = false,
    dropout,
  } = problem;
  const keyMask = maskRows !== undefined;
  const unroll = unrollsHeads(problem, target);
  const maskRepeat = batch / (maskRows ?? 1);
  return {
    options: {
      HEAD_SIZE: headSize,
      THREADS: threads,
      MASK: keyMask,
      CAUSAL: causal,
      DROPOUT: dropout !== undefined,
      UNROLL: unroll,
      FUSED: fused,
    },
    params: { batch, heads, queries, keys, maskRepeat, scale, dropout: dropout?.p ?? 0, seed: dropout?.seed ?? 0 },
    operands: { keyMask, k: !fused, v: !fused },
    workgroups: batch * heads * ceilDiv(threadsPerHead, threads),
  };
}

interface Geometry {
  BLOCK?: number;
  SPANS?: number;
  STAGED?: number;
  SHARE_KEYS?: boolean;
  SPLIT_HEADS?: boolean;
  UNROLL?: boolean;
}

function planForward(problem: AttentionProblem, target: Target, threads: number, geometry: Geometry): Plan {
  const { queries, keepStatistics = false } = problem;
  const spec = common(problem, target, threads, ceilDiv(queries, geometry.BLOCK ?? 1) * (geometry.SPLIT_HEADS ? 4 : 1));
  const options = { ...spec.options, ...geometry, KEEP_STATISTICS: keepStatistics };
  return {
    launches: [
      launch(shaders.forward, { ...spec, options, operands: { ...spec.operands, statistics: keepStatistics } }),
    ],
  };
}

/** How many keys, with their values, fit the default 16 KiB of workgroup memory, in fours. */
function stagedKeys({ headSize }: AttentionProblem): number {
  return Math.min(32, 4 * Math.floor(128 / ceilDiv(headSize, 4)));
}

export const attentionKernel: Kernel<AttentionProblem> = {
  name: 'attention',
  choose: chooseAttention,
  variants: {
    'staged-keys': {
      supports: (problem) => stagedKeys(problem) > 0,
      plan: (problem, target) => planForward(problem, target, THREADS.hardware, { STAGED: stagedKeys(problem) }),
    },
    'subgroup-split-heads': {
      supports: canSplitHeads,
      plan: (problem, target) => planForward(problem, target, THREADS.hardware, { SPLIT_HEADS: true }),
    },
    direct: { plan: (problem, target) => planForward(problem, target, THREADS[target.adapterClass], {}) },
    // On SwiftShader, 2 queries by 16 keys ran at 5.3 GFLOP/s; 1 by 16 at 3.5, 2 by 8 at 3.7, and larger blocks no faster.
    'subgroup-shared-keys': {
      // Other compilers take very long over its indexed arrays when the head is large.
      supports: ({ headSize }, target) => target.subgroups && (target.adapterClass === 'swiftshader' || headSize <= 32),
      plan: (problem, target) =>
        planForward(problem, target, THREADS[target.adapterClass], {
          BLOCK: 2,
          SPANS: 4,
          SHARE_KEYS: true,
          UNROLL: false,
        }),
    },
  },
};

function planBackward(problem: AttentionProblem, target: Target, split: boolean): Plan {
  const specFor = (length: number): Common & { options: Geometry } => {
    const spec = common(problem, target, THREADS[split ? 'hardware' : target.adapterClass], length * (split ? 4 : 1));
    return { ...spec, options: { ...spec.options, SPLIT_HEADS: split } };
  };
  return {
    launches: [
      launch(shaders.backwardQueries, specFor(problem.queries)),
      launch(shaders.backwardKeys, specFor(problem.keys)),
    ],
  };
}

/** `gradQ`, `gradK` and `gradV` from `gradOut` and the forward pass's operands. It writes to `statistics` as it goes. */
export const attentionBackwardKernel: Kernel<AttentionProblem> = {
  name: 'attentionBackward',
  choose: chooseAttentionBackward,
  variants: {
    'subgroup-split-heads': { supports: canSplitHeads, plan: (problem, target) => planBackward(problem, target, true) },
    direct: { plan: (problem, target) => planBackward(problem, target, false) },
  },
};
