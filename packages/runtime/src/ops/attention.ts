import { type AttentionProblem, attentionBackwardKernel, attentionKernel, sizeOf } from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkOperandShape, checkProbability, checkType, show } from './checks.js';

export interface AttentionOptions {
  /** How many heads lie side by side in the last dimension. */
  heads?: number;
  /** [batch, keys], where 0 hides a key; or [keys], for the whole batch. */
  keyMask?: Tensor;
  /** Query i sees keys 0 to i. */
  causal?: boolean;
  /** 1 / √(head size) by default. */
  scale?: number;
  /** The probability of dropping each attention weight. */
  dropout?: number;
}

/** `q` is [..., queries, heads × size], and `k` and `v` [..., keys, heads × size]. A query that sees no key gives zeros. */
export function attention(q: Tensor, k: Tensor, v: Tensor, options: AttentionOptions = {}): Tensor<'f32'> {
  const { runtime } = q;
  const { heads = 1, keyMask, causal, scale, dropout = 0 } = options;
  checkType('attention', 'f32', q, k, v);
  checkProbability('attention', dropout);
  const leading = q.shape.slice(0, -2);
  const [queries, width] = q.shape.slice(-2);
  const keys = k.shape.at(-2) ?? 0;
  const headSize = width / heads;
  if (!Number.isInteger(heads) || !Number.isInteger(headSize) || headSize < 1) {
    throw new RangeError(`attention: q ${show(q.shape)} is not [..., queries, ${heads} heads × size]`);
  }
  checkOperandShape('attention', 'k', k, [...leading, keys, width]);
  checkOperandShape('attention', 'v', v, k.shape);
  const maskLeading = keyMask?.shape.slice(0, -1) ?? [];
  if (sizeOf(maskLeading) === 1) checkOperandShape('attention', 'keyMask', keyMask, [...maskLeading, keys]);
  else checkOperandShape('attention', 'keyMask', keyMask, [...leading.slice(0, maskLeading.length), keys]);

  const keepStatistics = needsGradient(q, k, v);
  const problem: AttentionProblem = {
    ...{ batch: sizeOf(leading), heads, queries, keys, headSize, scale, causal, keepStatistics },
    maskRows: keyMask && sizeOf(maskLeading),
    dropout: dropout > 0 ? { p: dropout, seed: runtime.nextSeed() } : undefined,
  };
  return runtime.scope(() => {
    const out = runtime.empty(q.shape);
    const statistics = keepStatistics ? runtime.empty([problem.batch, heads, queries, 4]) : undefined;
    const operands = { q, k, v, keyMask, out, statistics };
    runtime.launch(attentionKernel, problem, operands);
    return record(out, [q, k, v], Object.values(operands), (gradOut) => {
      const [gradQ, gradK, gradV] = [q, k, v].map(({ shape }) => runtime.empty(shape));
      runtime.launch(attentionBackwardKernel, problem, { ...operands, gradOut, gradQ, gradK, gradV });
      return [gradQ, gradK, gradV];
    });
  });
}
