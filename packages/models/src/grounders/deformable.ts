/** Deformable DETR's layers (Zhu et al., 2021), which read a few points of each feature map near a reference. */
import {
  add,
  attention,
  deformableAttention,
  matmul,
  mul,
  reshape,
  softmax,
  type Tensor,
  transpose,
} from '@deixis/runtime';
import { drop, type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import { DetrFeedForward, type DetrLayerConfig, packedProjections } from '../layers/detr.js';
import type { Weights } from '../weights/weights.js';

export interface DeformableConfig extends DetrLayerConfig {
  levels: number;
  points: number;
}

/** Where the queries look. */
export interface Sampling extends ForwardOptions {
  /** [B or 1, queries, H] */
  positions: Tensor;
  /** A point lies at `centres + offset × reach`. Both broadcast to [B, queries, heads, levels, points, 2]. */
  centres: Tensor;
  reach: Tensor;
  shapes: [height: number, width: number][];
  /** [B, cells, 1], if any cell is padding. */
  mask?: Tensor;
}

/** Makes the layer of this name start with no slope, if its weights are random. */
export function startFlat(weights: Weights, from: number, to: number, biasStd = 0): Weights {
  weights.get('weight', [to, from], 'zeros');
  weights.get('bias', [to], { std: biasStd });
  return weights;
}

/** Deformable attention, then the residual and `norm1`. */
class SamplingBlock {
  private readonly offsets: Linear;
  private readonly shares: Linear;
  private readonly values: Linear;
  private readonly output: Linear;
  private readonly norm: LayerNorm;

  constructor(
    layer: Weights,
    name: string,
    private readonly config: DeformableConfig,
  ) {
    const { hiddenSize: width, heads, levels, points } = config;
    const [weights, samples] = [layer.at(name), heads * levels * points];
    this.offsets = new Linear(startFlat(weights.at('sampling_offsets'), width, 2 * samples, 1), width, 2 * samples);
    this.shares = new Linear(startFlat(weights.at('attention_weights'), width, samples), width, samples);
    this.values = new Linear(weights.at('value_proj'), width, width);
    this.output = new Linear(weights.at('output_proj'), width, width);
    this.norm = new LayerNorm(layer.at('norm1'), width, 1e-5);
  }

  forward(x: Tensor, memory: Tensor, sampling: Sampling): Tensor {
    const { heads, levels, points, dropout } = this.config;
    const { positions, centres, reach, shapes, mask } = sampling;
    const [batch, queries] = x.shape;
    const layout = [batch, queries, heads, levels, points];
    return x.runtime.scope(() => {
      const placed = add(x, positions);
      const values = this.values.forward(memory);
      const sampled = deformableAttention(
        reshape(mask ? mul(values, mask) : values, [batch, memory.shape[1], heads, -1]),
        add(mul(reshape(this.offsets.forward(placed), [...layout, 2]), reach), centres),
        reshape(softmax(reshape(this.shares.forward(placed), [-1, levels * points])), layout),
        { shapes },
      );
      return this.norm.forward(drop(this.output.forward(sampled), dropout, sampling), x);
    });
  }
}

export class DeformableEncoderLayer {
  private readonly selfAttention: SamplingBlock;
  private readonly feedForward: DetrFeedForward;

  constructor(weights: Weights, config: DeformableConfig) {
    this.selfAttention = new SamplingBlock(weights, 'self_attn', config);
    this.feedForward = new DetrFeedForward(weights, config, 'norm2');
  }

  forward(x: Tensor, sampling: Sampling): Tensor {
    return x.runtime.scope(() => this.feedForward.forward(this.selfAttention.forward(x, x, sampling), sampling));
  }
}

export class DeformableDecoderLayer {
  private readonly project: ReturnType<typeof packedProjections>;
  private readonly output: Linear;
  private readonly norm: LayerNorm;
  private readonly crossAttention: SamplingBlock;
  private readonly feedForward: DetrFeedForward;

  constructor(
    weights: Weights,
    private readonly config: DeformableConfig,
  ) {
    const { hiddenSize: width } = config;
    this.project = packedProjections(weights.at('self_attn'), width);
    this.output = new Linear(weights.at('self_attn.out_proj'), width, width);
    this.norm = new LayerNorm(weights.at('norm2'), width, 1e-5);
    this.crossAttention = new SamplingBlock(weights, 'cross_attn', config);
    this.feedForward = new DetrFeedForward(weights, config, 'norm3');
  }

  /** `barriers` [queries, queries] is added to self-attention's scores. */
  forward(x: Tensor, memory: Tensor, sampling: Sampling, barriers?: Tensor): Tensor {
    return x.runtime.scope(() => {
      const placed = add(x, sampling.positions);
      const attended = this.output.forward(this.attend(this.project(placed, placed, x), sampling, barriers));
      const queries = this.norm.forward(drop(attended, this.config.dropout, sampling), x);
      return this.feedForward.forward(this.crossAttention.forward(queries, memory, sampling), sampling);
    });
  }

  private attend([q, k, v]: Tensor[], options: ForwardOptions, barriers?: Tensor): Tensor {
    const { heads, hiddenSize, attentionDropout } = this.config;
    if (!barriers) return attention(q, k, v, { heads, dropout: options.training ? attentionDropout : 0 });
    // The fused kernel can hide a key only from all queries.
    const split = (x: Tensor): Tensor => transpose(reshape(x, [...x.shape.slice(0, 2), heads, -1]), 1, 2);
    const scaled = split(mul(q, (hiddenSize / heads) ** -0.5));
    const shares = softmax(matmul(scaled, split(k), { transposeB: true, residual: barriers }));
    return reshape(transpose(matmul(drop(shares, attentionDropout, options), split(v)), 1, 2), q.shape);
  }
}
