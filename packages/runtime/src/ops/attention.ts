import { type AttentionProblem, attentionBackwardKernel, attentionKernel, sizeOf } from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkOperandShape, checkProbability, checkType, show } from './checks.js';
import { cat } from './layout.js';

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

/** With no `k` and `v`, `q` holds all three. */
function attend(options: AttentionOptions, q: Tensor, k?: Tensor, v?: Tensor): Tensor<'f32'> {
  const { runtime } = q;
  const { heads = 1, keyMask, causal, scale, dropout = 0 } = options;
  checkType('attention', 'f32', q, k, v);
  checkProbability('attention', dropout);
  const fused = !k;
  const leading = q.shape.slice(0, -2);
  const [queries, row] = q.shape.slice(-2);
  const width = fused ? row / 3 : row;
  const keys = (k ?? q).shape.at(-2) ?? 0;
  const headSize = width / heads;
  if (!Number.isInteger(heads) || !Number.isInteger(headSize) || headSize < 1) {
    throw new RangeError(
      `attention: ${show(q.shape)} is not [..., queries, ${fused ? '3 × ' : ''}${heads} heads × size]`,
    );
  }
  const [queryShape, keyShape] = [queries, keys].map((length) => [...leading, length, width]);
  checkOperandShape('attention', 'k', k, keyShape);
  checkOperandShape('attention', 'v', v, keyShape);
  const maskLeading = keyMask?.shape.slice(0, -1) ?? [];
  if (sizeOf(maskLeading) === 1) checkOperandShape('attention', 'keyMask', keyMask, [...maskLeading, keys]);
  else checkOperandShape('attention', 'keyMask', keyMask, [...leading.slice(0, maskLeading.length), keys]);

  const keepStatistics = needsGradient(q, k, v);
  const problem: AttentionProblem = {
    ...{ batch: sizeOf(leading), heads, queries, keys, headSize, scale, causal, fused, keepStatistics },
    maskRows: keyMask && sizeOf(maskLeading),
    dropout: dropout > 0 ? { p: dropout, seed: runtime.nextSeed() } : undefined,
  };
  return runtime.scope(() => {
    const out = runtime.empty(queryShape);
    const statistics = keepStatistics ? runtime.empty([problem.batch, heads, queries, 4]) : undefined;
    const operands = { q, k, v, keyMask, out, statistics };
    runtime.launch(attentionKernel, problem, operands);
    return record(out, [q, k, v], Object.values(operands), (gradOut) => {
      const [gradQ, gradK, gradV] = [queryShape, keyShape, keyShape].map((shape) => runtime.empty(shape));
      runtime.launch(attentionBackwardKernel, problem, { ...operands, gradOut, gradQ, gradK, gradV });
      return fused ? [cat([gradQ, gradK, gradV], { dim: -1 })] : [gradQ, gradK, gradV];
    });
  });
}

/** `q` is [..., queries, heads × size], and `k` and `v` [..., keys, heads × size]. A query that sees no key gives zeros. */
export function attention(q: Tensor, k: Tensor, v: Tensor, options: AttentionOptions = {}): Tensor<'f32'> {
  if (!k || !v) throw new TypeError('attention needs q, k and v');
  return attend(options, q, k, v);
}

/** `attention` on the output of one fused projection: [..., length, 3 × heads × size], the queries, keys and values in turn. */
export function selfAttention(qkv: Tensor, options: AttentionOptions = {}): Tensor<'f32'> {
  return attend(options, qkv);
}
