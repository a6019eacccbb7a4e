import type { Random } from '../testing/random.js';
import { type Case, type Inputs, inputsOf, type Suite } from '../testing/suite.js';
import { type AttentionProblem, attentionBackwardKernel, attentionKernel } from './plan.js';
import { attentionBackwardReference, attentionReference } from './reference.js';

/** The sizes are batch, heads, queries, keys and head size. */
function sized(sizes: number[], note = '', rest: Partial<AttentionProblem> = {}): Case<AttentionProblem> {
  const [batch, heads, queries, keys, headSize] = sizes;
  return { name: `${sizes.join('x')} ${note}`.trim(), problem: { batch, heads, queries, keys, headSize, ...rest } };
}

const cases: Case<AttentionProblem>[] = [
  sized([1, 1, 1, 2, 1]),
  sized([2, 3, 33, 65, 7], 'cross, masked', { maskRows: 2, keepStatistics: true }),
  sized([2, 2, 70, 70, 32], 'causal, fused', { causal: true, fused: true }),
  sized([4, 1, 5, 9, 16], 'dropout, shared masks', {
    keepStatistics: true,
    maskRows: 2,
    scale: 0.7,
    dropout: { p: 0.25, seed: 5 },
  }),
  sized([1, 1, 3, 6, 132], 'wide head'),
  sized([2, 2, 3, 0, 4], 'no keys'),
  sized([2, 2, 0, 3, 4], 'no queries'),
  { ...sized([65_537, 1, 1, 2, 1]), huge: true },
  {
    ...sized([1, 1, 4, 4, 4], 'causal, rows that see nothing', { causal: true, maskRows: 1 }),
    inputs: () => ({ keyMask: Int32Array.of(0, 0, 1, 1) }),
  },
  {
    ...sized([1, 1, 3, 40, 4], 'first tile masked', { maskRows: 1 }),
    inputs: () => ({ keyMask: Float32Array.from({ length: 40 }, (_, key) => Number(key >= 36)) }),
  },
];

export const attentionSuite: Suite<AttentionProblem> = {
  kernel: attentionKernel,
  reference: attentionReference,
  flops: ({ batch, heads, queries, keys, headSize }) => 4 * batch * heads * queries * keys * headSize,
  inputs: ({ batch, heads, queries, keys, headSize, maskRows, fused }, random) => ({
    q: random.floats(batch * queries * heads * headSize * (fused ? 3 : 1), 2),
    ...(!fused && {
      k: random.floats(batch * keys * heads * headSize, 2),
      v: random.floats(batch * keys * heads * headSize),
    }),
    ...(maskRows && { keyMask: random.integers(maskRows * keys, 3) }),
  }),
  cases: [
    ...cases,
    {
      ...sized([1, 1, 1, 4, 1], 'scores near -60,000', { maskRows: 1 }),
      inputs: () => ({
        q: Float32Array.of(1),
        k: Float32Array.of(5, -60_000, -60_001, -60_002),
        keyMask: Int32Array.of(0, 1, 1, 1),
      }),
    },
    { ...sized([1, 2, 9, 9, 8], 'paged'), paged: true },
    { ...sized([1, 12, 128, 128, 64]), benchmark: true },
  ],
};

/** Adds what the forward pass would have left. */
function afterForward(forward: Case<AttentionProblem>): Case<AttentionProblem> {
  const { problem } = forward;
  function inputs(random: Random): Inputs {
    const operands = inputsOf(attentionSuite, forward, random);
    const { out, statistics } = attentionReference({ ...problem, keepStatistics: true }, operands);
    return { ...operands, out: Float32Array.from(out), statistics: Float32Array.from(statistics) };
  }
  return { ...forward, inputs };
}

export const attentionBackwardSuite: Suite<AttentionProblem> = {
  kernel: attentionBackwardKernel,
  reference: attentionBackwardReference,
  flops: ({ batch, heads, queries, keys, headSize }) => 10 * batch * heads * queries * keys * headSize,
  inputs: ({ batch, heads, queries, headSize }, random) => ({
    gradOut: random.floats(batch * queries * heads * headSize),
  }),
  cases: [...cases, { ...sized([8, 12, 64, 64, 32]), benchmark: true }].map(afterForward),
};
