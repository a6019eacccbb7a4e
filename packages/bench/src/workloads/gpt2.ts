import { GPT2LMHeadModel, type Weights } from '@deixis/models';
import { cachedAttention, cat, type Tensor } from '@deixis/runtime';
import { floats, integers, prepared, randomWeights, transposed, upload, uploadWeights } from './arrays.js';
import { Layers } from './layers.js';
import type { Ops, Values, Workload } from './workload.js';

export type Gpt2Sizes = Record<'vocab_size' | 'n_embd' | 'n_head' | 'n_layer', number>;

function gpt2<T>(ops: Ops<T>, tensors: Record<string, T>, config: Gpt2Sizes, past: number, length: number): T {
  const heads = config.n_head;
  const layers = new Layers(ops, tensors, heads, 1e-5);
  const places = ops.narrow(tensors['transformer.wpe.weight'], 0, past, length);
  let x = ops.add(ops.embedding(tensors.inputIds, tensors['transformer.wte.weight']), places);
  for (let i = 0; i < config.n_layer; i++) {
    const block = `transformer.h.${i}`;
    const [q, k, v] = ops.split(layers.dense(layers.norm(x, `${block}.ln_1`), `${block}.attn.c_attn`), 3);
    const attended = ops.attention(
      q,
      k,
      v,
      past ? { heads, past: [tensors[`keys.${i}`], tensors[`values.${i}`]] } : { heads, causal: true },
    );
    x = ops.add(x, layers.dense(attended, `${block}.attn.c_proj`));
    const expanded = ops.gelu(layers.dense(layers.norm(x, `${block}.ln_2`), `${block}.mlp.c_fc`), 'tanh');
    x = ops.add(x, layers.dense(expanded, `${block}.mlp.c_proj`));
  }
  return ops.dense(layers.norm(ops.narrow(x, 1, length - 1, 1), 'transformer.ln_f'), tensors.head);
}

/** The next token's logits after `length` new tokens. The `past` before them is seeded keys and values. */
function gpt2Workload(config: Gpt2Sizes, past: number, length: number): Workload {
  const { n_embd: width, n_layer: depth, vocab_size: vocabulary } = config;
  const build = (weights: Weights): GPT2LMHeadModel => new GPT2LMHeadModel(weights, config);
  const inputs = { inputIds: integers(1, [1, length], vocabulary) };
  const cached: Record<string, Values> = {};
  for (let i = 0; past > 0 && i < depth; i++) {
    cached[`keys.${i}`] = floats(2 * i, [1, past, width]);
    cached[`values.${i}`] = floats(2 * i + 1, [1, past, width]);
  }
  return {
    flops: 2 * width * (depth * length * (12 * width + 2 * past + length) + vocabulary),
    bytes: 4 * width * (depth * (12 * width + 2 * (past + length)) + vocabulary),
    deixis(rt) {
      const model = build(uploadWeights(rt, randomWeights(build)));
      const cache = model.createCache({ capacity: past + length });
      const { inputIds } = upload(rt, inputs);
      function fill(): void {
        const tensors = upload(rt, cached);
        for (const [i, layer] of cache.layers.entries()) {
          const [keys, values] = [tensors[`keys.${i}`], tensors[`values.${i}`]];
          cachedAttention(cat([keys, keys, values], { dim: 2 }), layer, { past: 0, heads: config.n_head });
        }
      }
      if (past > 0) rt.scope(() => cache.extend(past, fill));
      function forward(): Tensor {
        cache.truncate(past);
        return model.forward({ inputIds, pastKeyValues: cache }, { logitsToKeep: 1 }).logits;
      }
      return prepared(rt, forward, [model, cache, inputIds]);
    },
    program() {
      const weights = randomWeights(build);
      return {
        weights: { ...weights, ...cached, head: transposed(weights['transformer.wte.weight']) },
        inputs,
        forward: (ops, tensors) => gpt2(ops, tensors, config, past, length),
      };
    },
  };
}

export function prefillWorkload(config: Gpt2Sizes, length: number): Workload {
  return gpt2Workload(config, 0, length);
}

export function decodeWorkload(config: Gpt2Sizes, past: number): Workload {
  return gpt2Workload(config, past, 1);
}
