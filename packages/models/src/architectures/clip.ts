/** CLIP's two towers (Radford et al., 2021). */
import { add, argmax, cast, cat, embedding, expand, gatherRows, narrow, reshape, type Tensor } from '@deixis/runtime';
import { LayerNorm, Linear } from '../layers/basic.js';
import { Conv2d } from '../layers/convolution.js';
import { type LayerConfig, ProjectedAttention, throughLayers } from '../layers/transformer.js';
import type { Weights } from '../weights/weights.js';
import { count, depth, layerConfig, type ModelConfig } from './config.js';

const DEFAULTS = { hidden_act: 'quick_gelu', layer_norm_eps: 1e-5 };
const TEXT_DEFAULTS = { ...DEFAULTS, hidden_size: 512, intermediate_size: 2048, num_attention_heads: 8 };

/** A transformer layer that normalises before each branch. */
class ClipLayer {
  private readonly attentionNorm: LayerNorm;
  private readonly attention: ProjectedAttention;
  private readonly outProj: Linear;
  private readonly mlpNorm: LayerNorm;
  private readonly fc1: Linear;
  private readonly fc2: Linear;

  constructor(
    weights: Weights,
    private readonly config: LayerConfig,
  ) {
    const { hiddenSize: size, intermediateSize, layerNormEps } = config;
    this.attentionNorm = new LayerNorm(weights.at('layer_norm1'), size, layerNormEps);
    this.attention = new ProjectedAttention(weights.at('self_attn'), size, ['q_proj', 'k_proj', 'v_proj']);
    this.outProj = new Linear(weights.at('self_attn.out_proj'), size, size);
    this.mlpNorm = new LayerNorm(weights.at('layer_norm2'), size, layerNormEps);
    this.fc1 = new Linear(weights.at('mlp.fc1'), size, intermediateSize);
    this.fc2 = new Linear(weights.at('mlp.fc2'), intermediateSize, size);
  }

  forward(x: Tensor, { causal }: { causal: boolean }): Tensor {
    const { heads, activation } = this.config;
    return x.runtime.scope(() => {
      const normed = this.attentionNorm.forward(x);
      const mixed = this.outProj.forward(this.attention.forward(normed, normed, normed, { heads, causal }), {
        residual: x,
      });
      return this.fc2.forward(this.fc1.forward(this.mlpNorm.forward(mixed), { activation }), { residual: mixed });
    });
  }
}

function layersOf(weights: Weights, config: ModelConfig, settings: LayerConfig): ClipLayer[] {
  const length = depth(config, 'num_hidden_layers', 12);
  return Array.from({ length }, (_, index) => new ClipLayer(weights.at(`encoder.layers.${index}`), settings));
}

export class ClipTextTower {
  readonly settings: LayerConfig;
  readonly maxTokens: number;
  private readonly tokens: Tensor;
  private readonly positions: Tensor;
  private readonly layers: ClipLayer[];
  private readonly norm: LayerNorm;

  constructor(weights: Weights, config: ModelConfig) {
    this.settings = layerConfig({ ...TEXT_DEFAULTS, ...config });
    const { hiddenSize: size, layerNormEps } = this.settings;
    this.maxTokens = count(config, 'max_position_embeddings', 16);
    this.tokens = weights.get('embeddings.token_embedding.weight', [count(config, 'vocab_size', 49408), size]);
    this.positions = weights.get('embeddings.position_embedding.weight', [this.maxTokens, size]);
    this.layers = layersOf(weights, config, this.settings);
    this.norm = new LayerNorm(weights.at('final_layer_norm'), size, layerNormEps);
  }

  /** From [B, T], padded on the right, to [B, H]. Attention is causal, so the padding needs no mask. */
  forward(inputIds: Tensor): Tensor {
    const { runtime } = inputIds;
    const [batch, length] = inputIds.shape;
    if (length > this.maxTokens)
      throw new RangeError(`The text has ${length} tokens, but at most ${this.maxTokens} fit.`);
    return runtime.scope(() => {
      const x = add(embedding(inputIds, this.tokens), firstRows(this.positions, length));
      const hidden = throughLayers(this.layers, x, { causal: true });
      // The token that ends a text has the highest id.
      const ends = reshape(argmax(cast(inputIds, 'f32')), [batch, 1]);
      return this.norm.forward(reshape(gatherRows(hidden, ends), [batch, -1]));
    });
  }
}

/** Unlike `narrow`, it also reads a packed table. */
function firstRows(table: Tensor, length: number): Tensor {
  return embedding(table.runtime.tensor(Int32Array.from({ length }, (_, row) => row)), table);
}

export class ClipVisionTower {
  readonly settings: LayerConfig;
  readonly imageSize: number;
  /** Patches along each side. */
  readonly grid: number;
  private readonly patches: Conv2d;
  private readonly classToken: Tensor;
  private readonly positions: Tensor;
  private readonly preNorm: LayerNorm;
  private readonly layers: ClipLayer[];
  private readonly postNorm: LayerNorm;

  constructor(weights: Weights, config: ModelConfig) {
    this.settings = layerConfig({ ...DEFAULTS, ...config });
    const { hiddenSize: size, layerNormEps } = this.settings;
    this.imageSize = count(config, 'image_size', 768);
    const patch = count(config, 'patch_size', 32, { max: this.imageSize });
    this.grid = Math.floor(this.imageSize / patch);
    this.patches = new Conv2d(weights.at('embeddings.patch_embedding'), 3, size, patch, { stride: patch, bias: false });
    this.classToken = weights.get('embeddings.class_embedding', [size]);
    this.positions = weights.get('embeddings.position_embedding.weight', [this.grid ** 2 + 1, size]);
    this.preNorm = new LayerNorm(weights.at('pre_layernorm'), size, layerNormEps);
    this.layers = layersOf(weights, config, this.settings);
    this.postNorm = new LayerNorm(weights.at('post_layernorm'), size, layerNormEps);
  }

  /** From [B, side, side, 3] to the normalised class token [B, 1, H] and patches [B, grid², H]. */
  forward(pixelValues: Tensor): { whole: Tensor; patches: Tensor } {
    const { imageSize } = this;
    const [batch, ...rest] = pixelValues.shape;
    if (String(rest) !== String([imageSize, imageSize, 3]))
      throw new RangeError(
        `pixelValues must be [batch, ${imageSize}, ${imageSize}, 3], not [${pixelValues.shape.join(', ')}].`,
      );
    return pixelValues.runtime.scope(() => {
      const [length, size] = this.positions.shape;
      const patches = reshape(this.patches.forward(pixelValues), [batch, length - 1, size]);
      const tokens = cat([expand(this.classToken, [batch, 1, size]), patches], { dim: 1 });
      const x = this.preNorm.forward(add(tokens, firstRows(this.positions, length)));
      const hidden = this.postNorm.forward(throughLayers(this.layers, x, { causal: false }));
      return { whole: narrow(hidden, 1, 0, 1), patches: narrow(hidden, 1, 1, length - 1) };
    });
  }
}
