import type { Case, Suite } from '../testing/suite.js';
import { type DecodeAttentionProblem, decodeAttentionKernel } from './plan.js';
import { decodeAttentionReference } from './reference.js';

/** The sizes are batch, heads, new tokens, past tokens and head size. The cache has room for three more. */
function sized(sizes: number[], note = '', rest: Partial<DecodeAttentionProblem> = {}): Case<DecodeAttentionProblem> {
  const [batch, heads, tokens, past, headSize] = sizes;
  const problem = { batch, heads, tokens, past, headSize, capacity: past + tokens + 3, ...rest };
  return { name: `${sizes.join('x')} ${note}`.trim(), problem };
}

export const decodeAttentionSuite: Suite<DecodeAttentionProblem> = {
  kernel: decodeAttentionKernel,
  reference: decodeAttentionReference,
  flops: ({ batch, heads, tokens, past, headSize }) => 4 * batch * heads * tokens * (past + tokens) * headSize,
  bytes: ({ batch, heads, tokens, past, headSize }) => 8 * batch * heads * (past + 2 * tokens) * headSize,
  inputs({ batch, heads, tokens, past, capacity, headSize, masked }, random) {
    const width = heads * headSize;
    // What has not been written yet must never be read.
    const unwritten = (i: number): boolean => Math.floor(i / (2 * width)) % capacity >= past + tokens;
    return {
      qkv: random.floats(batch * tokens * 3 * width, 2),
      cache: random.floats(batch * capacity * 2 * width, 2).map((value, i) => (unwritten(i) ? Number.NaN : value)),
      ...(masked && { keyMask: random.integers(batch * (past + tokens), 3) }),
    };
  },
  cases: [
    sized([1, 2, 1, 0, 64], 'empty cache'),
    sized([2, 3, 1, 1023, 64], 'full cache', { capacity: 1024 }),
    sized([2, 3, 5, 61, 7], 'across a split, masked', { masked: true, scale: 0.7 }),
    sized([1, 1, 2, 3, 260], 'wide head'),
    sized([2, 2, 0, 3, 64], 'no tokens'),
    { ...sized([1, 2, 2, 70, 8], 'paged'), paged: true },
    { ...sized([65_537, 1, 1, 1, 1]), huge: true },
    {
      ...sized([1, 1, 4, 128, 7], 'rows and splits that see nothing', { masked: true }),
      inputs: () => ({ keyMask: Float32Array.from({ length: 132 }, (_, key) => Number(key >= 130)) }),
    },
    {
      ...sized([1, 1, 1, 2, 1], 'scores near -60,000', { capacity: 3 }),
      inputs: () => ({ qkv: Float32Array.of(1, 0, 0), cache: Float32Array.of(-60_001, 1, -60_000, 2, -60_002, 4) }),
    },
    { ...sized([1, 12, 1, 127, 64]), benchmark: true },
    { ...sized([1, 12, 1, 1023, 64]), benchmark: true },
  ],
};
