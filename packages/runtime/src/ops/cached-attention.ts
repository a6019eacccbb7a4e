import { copyKernel, decodeAttentionKernel, stridesOf } from '@deixis/kernels';
import { needsGradient } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { type AttentionOptions, selfAttention } from './attention.js';
import { checkOperandShape, checkType, show } from './checks.js';

export interface CachedAttentionOptions extends Pick<AttentionOptions, 'heads' | 'scale'> {
  /** How many positions of the cache are filled already. */
  past: number;
  /** [batch, past + tokens], where 0 hides a key. */
  keyMask?: Tensor;
}

/**
 * Causal self-attention for tokens that follow `past` others. `qkv` is [batch, tokens, 3 × width], packed q|k|v.
 * Their keys and values are written, in place, to `cache` [batch, capacity, 2 × width]. There is no gradient.
 */
export function cachedAttention(qkv: Tensor, cache: Tensor, options: CachedAttentionOptions): Tensor<'f32'> {
  const { runtime } = qkv;
  const { past, heads = 1, keyMask, scale } = options;
  checkType('cachedAttention', 'f32', qkv, cache);
  const [batch, tokens, packed] = qkv.shape;
  const [width, headSize, capacity] = [packed / 3, packed / (3 * heads), cache.shape[1]];
  if (qkv.shape.length !== 3 || !Number.isInteger(heads) || !Number.isInteger(headSize) || headSize < 1) {
    throw new RangeError(`cachedAttention: qkv ${show(qkv.shape)} is not [batch, tokens, 3 × ${heads} heads × size]`);
  }
  checkOperandShape('cachedAttention', 'cache', cache, [batch, capacity, 2 * width]);
  if (!(Number.isInteger(past) && past >= 0 && past + tokens <= capacity)) {
    throw new RangeError(`cachedAttention: ${tokens} tokens after ${past} do not fit a cache of ${capacity}`);
  }
  checkOperandShape('cachedAttention', 'keyMask', keyMask, [batch, past + tokens]);
  if (needsGradient(qkv, cache)) throw new Error('cachedAttention has no gradient: train without a cache');

  const from = { strides: stridesOf(qkv.shape), offset: width };
  const to = { strides: stridesOf(cache.shape), offset: past * 2 * width };
  runtime.launch(copyKernel, { shape: [batch, tokens, 2 * width], from, to }, { x: qkv, out: cache });
  if (past === 0 && tokens > 1) return selfAttention(qkv, { heads, keyMask, scale, causal: true });

  const out = runtime.empty([batch, tokens, width]);
  const problem = { batch, heads, tokens, past, capacity, headSize, scale, masked: keyMask !== undefined };
  runtime.launch(decodeAttentionKernel, problem, { qkv, cache, keyMask, out });
  return out;
}
