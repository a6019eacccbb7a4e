import { add, cachedAttention, linear, matmul, narrow, selfAttention, type Tensor } from '@deixis/runtime';
import { KeyValueCache } from '../generation/key-value-cache.js';
import { type Activation, drop, Embedding, type ForwardOptions, LayerNorm } from '../layers/basic.js';
import { runtimeOf } from '../layers/text-embeddings.js';
import type { LayerConfig } from '../layers/transformer.js';
import type { Weights } from '../weights/weights.js';
import { count, depth, fraction, layerConfig, type ModelConfig, refuse } from './config.js';
import { Model } from './model.js';

export interface GPT2Inputs {
  /** `i32` [B, T]: with a cache, the new tokens alone. */
  inputIds: Tensor;
  /** [B, cached + T], 0 where a token is padding. */
  attentionMask?: Tensor;
  /** `i32` [B, T] or [1, T]; by default they count on from the cache's length. */
  positionIds?: Tensor;
  /** Is read, and then extended in place. */
  pastKeyValues?: KeyValueCache;
}

export interface LMHeadOptions extends ForwardOptions {
  /** Computes logits for only this many of the last positions. */
  logitsToKeep?: number;
}

export interface CacheOptions {
  batch?: number;
  /** By default, the model's window. */
  capacity?: number;
}

/** GPT-2's linear layer, whose weight is [in, out]. */
class Conv1D {
  private readonly weight: Tensor;
  private readonly bias: Tensor;

  constructor(weights: Weights, inFeatures: number, outFeatures: number) {
    this.weight = weights.get('weight', [inFeatures, outFeatures]);
    this.bias = weights.get('bias', [outFeatures], 'zeros');
  }

  forward(x: Tensor, fused: { activation?: Activation; residual?: Tensor } = {}): Tensor {
    return matmul(x, this.weight, { bias: this.bias, ...fused });
  }
}

interface BlockOptions extends ForwardOptions {
  keyMask?: Tensor;
  cache?: Tensor;
  past: number;
}

/** A pre-norm transformer layer. */
class Block {
  private readonly attentionNorm: LayerNorm;
  private readonly qkv: Conv1D;
  private readonly attentionOutput: Conv1D;
  private readonly mlpNorm: LayerNorm;
  private readonly mlpInput: Conv1D;
  private readonly mlpOutput: Conv1D;

  constructor(
    weights: Weights,
    private readonly config: LayerConfig,
    private readonly scale: number,
  ) {
    const { hiddenSize, intermediateSize, layerNormEps } = config;
    this.attentionNorm = new LayerNorm(weights.at('ln_1'), hiddenSize, layerNormEps);
    this.qkv = new Conv1D(weights.at('attn.c_attn'), hiddenSize, 3 * hiddenSize);
    this.attentionOutput = new Conv1D(weights.at('attn.c_proj'), hiddenSize, hiddenSize);
    this.mlpNorm = new LayerNorm(weights.at('ln_2'), hiddenSize, layerNormEps);
    this.mlpInput = new Conv1D(weights.at('mlp.c_fc'), hiddenSize, intermediateSize);
    this.mlpOutput = new Conv1D(weights.at('mlp.c_proj'), intermediateSize, hiddenSize);
  }

  forward(x: Tensor, { keyMask, cache, past, training }: BlockOptions): Tensor {
    const { heads, activation, attentionDropout, hiddenDropout } = this.config;
    const addTo = (residual: Tensor, output: Conv1D, y: Tensor): Tensor =>
      training && hiddenDropout > 0
        ? add(residual, drop(output.forward(y), hiddenDropout, { training }))
        : output.forward(y, { residual });

    return x.runtime.scope(() => {
      const qkv = this.qkv.forward(this.attentionNorm.forward(x));
      const options = { heads, keyMask, scale: this.scale };
      const attended = cache
        ? cachedAttention(qkv, cache, { ...options, past })
        : selfAttention(qkv, { ...options, causal: true, dropout: training ? attentionDropout : 0 });
      const mixed = addTo(x, this.attentionOutput, attended);
      return addTo(mixed, this.mlpOutput, this.mlpInput.forward(this.mlpNorm.forward(mixed), { activation }));
    });
  }
}

function blockConfig(config: ModelConfig): LayerConfig {
  if ((config.model_type ?? 'gpt2') !== 'gpt2') refuse('model_type', config.model_type, '"gpt2"');
  if (config.add_cross_attention) refuse('add_cross_attention', config.add_cross_attention, 'false');
  const hiddenSize = count(config, 'n_embd', 768);
  return layerConfig({
    ...config,
    is_decoder: false,
    hidden_size: hiddenSize,
    num_attention_heads: count(config, 'n_head', 12),
    intermediate_size: count(config, 'n_inner', 4 * hiddenSize),
    hidden_act: config.activation_function ?? 'gelu_new',
    layer_norm_eps: fraction(config, 'layer_norm_epsilon', 1e-5),
    hidden_dropout_prob: fraction(config, 'resid_pdrop', 0.1),
    attention_probs_dropout_prob: fraction(config, 'attn_pdrop', 0.1),
  });
}

/** GPT-2 (Radford et al., 2019). `lastHiddenState` is [B, T, H]. */
export class GPT2Model extends Model<GPT2Inputs, { lastHiddenState: Tensor }> {
  readonly vocabSize: number;
  readonly hiddenSize: number;
  /** The window: the most tokens that have a position. */
  readonly maxLength: number;
  readonly words: Embedding;
  private readonly positions: Embedding;
  private readonly dropout: number;
  private readonly blocks: Block[];
  private readonly norm: LayerNorm;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const block = blockConfig(config);
    const scale = config.scale_attn_weights === false ? 1 : Math.sqrt(block.heads / block.hiddenSize);
    this.vocabSize = count(config, 'vocab_size', 50257);
    this.hiddenSize = block.hiddenSize;
    this.maxLength = count(config, 'n_positions', 1024);
    this.words = new Embedding(weights.at('wte'), this.vocabSize, this.hiddenSize);
    this.positions = new Embedding(weights.at('wpe'), this.maxLength, this.hiddenSize);
    this.dropout = fraction(config, 'embd_pdrop', 0.1);
    this.blocks = Array.from(
      { length: depth(config, 'n_layer', 12) },
      (_, i) =>
        new Block(weights.at(`h.${i}`), block, config.scale_attn_by_inverse_layer_idx ? scale / (i + 1) : scale),
    );
    this.norm = new LayerNorm(weights.at('ln_f'), this.hiddenSize, block.layerNormEps);
  }

  createCache({ batch = 1, capacity = this.maxLength }: CacheOptions = {}): KeyValueCache {
    const size = { layers: this.blocks.length, batch, capacity, width: this.hiddenSize };
    return new KeyValueCache(this.words.weight.runtime, size);
  }

  forward(inputs: GPT2Inputs, { training }: ForwardOptions = {}): { lastHiddenState: Tensor } {
    const rt = runtimeOf(inputs);
    this.check(inputs, training);
    const { inputIds, attentionMask: keyMask, positionIds, pastKeyValues: cache } = inputs;
    const [past, length] = [cache?.length ?? 0, inputIds.shape[1]];

    const run = (): Tensor => {
      let hidden = rt.scope(() => {
        const places = positionIds ?? rt.tensor(Int32Array.from({ length }, (_, i) => past + i));
        return drop(add(this.words.forward(inputIds), this.positions.forward(places)), this.dropout, { training });
      });
      for (const [i, block] of this.blocks.entries()) {
        const next = block.forward(hidden, { keyMask, cache: cache?.layers[i], past, training });
        hidden.dispose();
        hidden = next;
      }
      return this.norm.forward(hidden);
    };
    return { lastHiddenState: rt.scope(() => (cache ? cache.extend(length, run) : run())) };
  }

  private check({ inputIds, attentionMask, positionIds, pastKeyValues: cache }: GPT2Inputs, training?: boolean): void {
    const [batch, length] = inputIds.shape;
    const total = (cache?.length ?? 0) + length;
    if (length === 0) throw new Error('inputIds has no tokens.');
    if (total > this.maxLength && !positionIds) {
      const counted = cache ? 'The cache and inputIds have' : 'inputIds has';
      throw new Error(`${counted} ${total} tokens, but this model takes at most ${this.maxLength}.`);
    }
    const expectShape = (name: string, tensor: Tensor | undefined, shape: number[]): void => {
      if (tensor && String(tensor.shape) !== String(shape))
        throw new Error(`${name} has shape [${tensor.shape?.join(', ')}], but should have [${shape.join(', ')}].`);
    };
    expectShape('attentionMask', attentionMask, [batch, total]);
    expectShape('positionIds', positionIds, [positionIds?.shape?.[0] === 1 ? 1 : batch, length]);
    if (!cache) return;
    if (training) throw new Error('A cache is for inference: train without pastKeyValues.');
    if (cache.size?.layers !== this.blocks.length || cache.size.batch !== batch)
      throw new Error(`pastKeyValues must come from this model's createCache({ batch: ${batch} }).`);
  }
}

/** `logits` is [B, T, vocabulary]. The head is the word table, unless the config unties them. */
export class GPT2LMHeadModel extends Model<GPT2Inputs, { logits: Tensor }> {
  readonly transformer: GPT2Model;
  private readonly head: Tensor;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    this.transformer = new GPT2Model(weights.at('transformer'), config);
    const { words, vocabSize, hiddenSize } = this.transformer;
    const tied = config.tie_word_embeddings !== false;
    this.head = tied ? words.weight : weights.get('lm_head.weight', [vocabSize, hiddenSize]);
  }

  createCache(options?: CacheOptions): KeyValueCache {
    return this.transformer.createCache(options);
  }

  forward(inputs: GPT2Inputs, { logitsToKeep = 0, training }: LMHeadOptions = {}): { logits: Tensor } {
    if (!(Number.isInteger(logitsToKeep) && logitsToKeep >= 0))
      throw new Error(`logitsToKeep must be a whole number, or 0 for all; got ${logitsToKeep}.`);
    return runtimeOf(inputs).scope(() => {
      const { lastHiddenState: hidden } = this.transformer.forward(inputs, { training });
      const all = logitsToKeep === 0 || logitsToKeep >= hidden.shape[1];
      return { logits: this.logitsOf(all ? hidden : narrow(hidden, 1, -logitsToKeep, logitsToKeep)) };
    });
  }

  /** The head alone, for hidden states [..., H] that the caller has picked. */
  logitsOf(hidden: Tensor): Tensor {
    return linear(hidden, this.head);
  }
}
