import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv, packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';
import * as shaders from '../generated/decode-attention.js';
import { chooseDecodeAttention, decodeGeometry } from '../selection.js';

/**
 * Causal attention for new tokens that follow `past` others. The queries are the first third of `qkv`
 * [batch, tokens, 3 × width], where width is heads × headSize. `cache` [batch, capacity, 2 × width] holds each
 * position's keys, then its values, those of the new tokens included. `out` is [batch, tokens, width].
 */
export interface DecodeAttentionProblem {
  batch: number;
  heads: number;
  tokens: number;
  past: number;
  capacity: number;
  headSize: number;
  /** 1 / √headSize by default. */
  scale?: number;
  /** Takes `keyMask` [batch, past + tokens], where 0 hides a key. */
  masked?: boolean;
}

interface Common {
  options: { HEAD_SIZE: number; WIDTH: number; MASK: boolean };
  params: Record<'rows' | 'heads' | 'tokens' | 'past' | 'capacity' | 'splits' | 'scale', number>;
  operands: { keyMask: boolean };
}

const KEYS_PER_SPLIT = 64;

function common(problem: DecodeAttentionProblem): Common {
  const { batch, heads, tokens, past, capacity, headSize, scale = headSize ** -0.5, masked = false } = problem;
  const splits = ceilDiv(past + tokens, KEYS_PER_SPLIT);
  return {
    options: { HEAD_SIZE: headSize, WIDTH: packWidth(headSize), MASK: masked },
    params: { rows: batch * tokens * heads, heads, tokens, past, capacity, splits, scale },
    operands: { keyMask: masked },
  };
}

function planSplitKeys(problem: DecodeAttentionProblem): Plan {
  const { options, params, operands } = common(problem);
  const { rows, splits } = params;
  const packs = problem.headSize / options.WIDTH;
  // Sized for a full cache, so that every step of a generation binds the same buffers.
  const mostSplits = rows * ceilDiv(problem.capacity, KEYS_PER_SPLIT);
  return {
    scratch: { partials: 4 * mostSplits * problem.headSize, statistics: 8 * mostSplits },
    launches: [
      launch(shaders.splitKeys, {
        options: { ...options, LANES: KEYS_PER_SPLIT },
        params,
        operands,
        workgroups: rows * splits,
      }),
      launch(shaders.merge, {
        options: { WIDTH: options.WIDTH },
        params: { rows, packs, splits },
        workgroups: ceilDiv(rows * packs, 64),
      }),
    ],
  };
}

function planThreadPerQuery(problem: DecodeAttentionProblem, target: Target): Plan {
  const spec = common(problem);
  const { threads, unroll } = decodeGeometry(problem, target);
  const options = { ...spec.options, THREADS: threads, UNROLL: unroll };
  const workgroups = ceilDiv(spec.params.rows, threads);
  return { launches: [launch(shaders.threadPerQuery, { ...spec, options, workgroups })] };
}

export const decodeAttentionKernel: Kernel<DecodeAttentionProblem> = {
  name: 'decodeAttention',
  choose: chooseDecodeAttention,
  variants: {
    // A head must fit in workgroup memory.
    'split-keys': { supports: ({ headSize }) => headSize <= 2048, plan: planSplitKeys },
    'thread-per-query': { plan: planThreadPerQuery },
  },
};
