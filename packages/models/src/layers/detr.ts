/** DETR's transformer, under the names of PyTorch's own layers. MDETR and UNINEXT are built from it too. */
import { add, attention, linear, type Tensor, unstackWeight } from '@deixis/runtime';
import type { Weights } from '../weights/weights.js';
import { type Activation, drop, type ForwardOptions, LayerNorm, Linear } from './basic.js';
import { type MaskOptions, ProjectedAttention } from './transformer.js';

export interface DetrLayerConfig {
  hiddenSize: number;
  heads: number;
  intermediateSize: number;
  activation: Activation;
  /** On each branch, before it joins the residual. */
  dropout: number;
  attentionDropout: number;
  activationDropout: number;
  /** By default one `in_proj_weight` holds attention's three projections; transformers has `q_proj` and so on. */
  packed?: boolean;
}

const NORM_EPS = 1e-5;

/** The projections of the queries, the keys and the values, from one `in_proj_weight`. Call the result in a scope. */
export function packedProjections(
  weights: Weights,
  size: number,
): (query: Tensor, key: Tensor, value: Tensor) => Tensor[] {
  const stacked = weights.get('in_proj_weight', [3 * size, size]);
  const stackedBias = weights.get('in_proj_bias', [3 * size], 'zeros');
  return (...inputs) => {
    const [weight, bias] = [unstackWeight(stacked, 3), unstackWeight(stackedBias, 3)];
    return inputs.map((x, part) => linear(x, weight[part], { bias: bias[part] }));
  };
}

function packedAttention(weights: Weights, size: number): Pick<ProjectedAttention, 'forward'> {
  const project = packedProjections(weights, size);
  return {
    forward(query, key, value, options) {
      const [q, k, v] = project(query, key, value);
      return attention(q, k, v, options);
    },
  };
}

/** `torch.nn.MultiheadAttention`, batch first. */
export class MultiheadAttention {
  private readonly attention: Pick<ProjectedAttention, 'forward'>;
  private readonly outProj: Linear;

  constructor(
    weights: Weights,
    private readonly config: Pick<DetrLayerConfig, 'hiddenSize' | 'heads' | 'attentionDropout' | 'packed'>,
  ) {
    const { hiddenSize: size, packed = true } = config;
    this.attention = packed
      ? packedAttention(weights, size)
      : new ProjectedAttention(weights, size, ['q_proj', 'k_proj', 'v_proj']);
    this.outProj = new Linear(weights.at('out_proj'), size, size);
  }

  /** `query` is [B, T, H]; `key` and `value` are [B, S, H]. */
  forward(query: Tensor, key: Tensor, value: Tensor, { mask, training }: MaskOptions = {}): Tensor {
    const settings = { heads: this.config.heads, keyMask: mask, dropout: training ? this.config.attentionDropout : 0 };
    return query.runtime.scope(() => this.outProj.forward(this.attention.forward(query, key, value, settings)));
  }
}

/** `linear1` and `linear2`, then the residual and the norm of the given name. */
export class DetrFeedForward {
  private readonly linear1: Linear;
  private readonly linear2: Linear;
  private readonly norm: LayerNorm;

  constructor(
    weights: Weights,
    private readonly config: Omit<DetrLayerConfig, 'heads' | 'attentionDropout'>,
    norm: string,
  ) {
    this.linear1 = new Linear(weights.at('linear1'), config.hiddenSize, config.intermediateSize);
    this.linear2 = new Linear(weights.at('linear2'), config.intermediateSize, config.hiddenSize);
    this.norm = new LayerNorm(weights.at(norm), config.hiddenSize, NORM_EPS);
  }

  forward(x: Tensor, options: ForwardOptions = {}): Tensor {
    const { activation, activationDropout, dropout } = this.config;
    return x.runtime.scope(() => {
      const inner = drop(this.linear1.forward(x, { activation }), activationDropout, options);
      return this.norm.forward(drop(this.linear2.forward(inner), dropout, options), x);
    });
  }
}

/** Self-attention whose queries and keys know their positions, then the residual and `norm1`. */
class PositionedSelfAttention {
  private readonly attention: MultiheadAttention;
  private readonly norm: LayerNorm;

  constructor(
    weights: Weights,
    private readonly config: DetrLayerConfig,
  ) {
    this.attention = new MultiheadAttention(weights.at('self_attn'), config);
    this.norm = new LayerNorm(weights.at('norm1'), config.hiddenSize, NORM_EPS);
  }

  forward(x: Tensor, positions: Tensor, options: MaskOptions): Tensor {
    return x.runtime.scope(() => {
      const placed = add(x, positions);
      return this.norm.forward(
        drop(this.attention.forward(placed, placed, x, options), this.config.dropout, options),
        x,
      );
    });
  }
}

export interface DetrEncoderOptions extends MaskOptions {
  /** It broadcasts to the input. */
  positions: Tensor;
}

export class DetrEncoderLayer {
  private readonly selfAttention: PositionedSelfAttention;
  private readonly feedForward: DetrFeedForward;

  constructor(weights: Weights, config: DetrLayerConfig) {
    this.selfAttention = new PositionedSelfAttention(weights, config);
    this.feedForward = new DetrFeedForward(weights, config, 'norm2');
  }

  forward(x: Tensor, options: DetrEncoderOptions): Tensor {
    return x.runtime.scope(() =>
      this.feedForward.forward(this.selfAttention.forward(x, options.positions, options), options),
    );
  }
}

/** `mask` belongs to the memory. */
export interface DetrDecoderOptions extends MaskOptions {
  queryPositions: Tensor;
  /** The encoder's output, [B, S, H]. */
  memory: Tensor;
  /** The memory plus its positions. */
  keys: Tensor;
}

export class DetrDecoderLayer {
  private readonly selfAttention: PositionedSelfAttention;
  private readonly crossAttention: MultiheadAttention;
  private readonly crossNorm: LayerNorm;
  private readonly feedForward: DetrFeedForward;

  constructor(
    weights: Weights,
    private readonly config: DetrLayerConfig,
  ) {
    this.selfAttention = new PositionedSelfAttention(weights, config);
    this.crossAttention = new MultiheadAttention(weights.at('multihead_attn'), config);
    this.crossNorm = new LayerNorm(weights.at('norm2'), config.hiddenSize, NORM_EPS);
    this.feedForward = new DetrFeedForward(weights, config, 'norm3');
  }

  forward(x: Tensor, options: DetrDecoderOptions): Tensor {
    const { queryPositions, memory, keys, training } = options;
    return x.runtime.scope(() => {
      const queries = this.selfAttention.forward(x, queryPositions, { training });
      const seen = this.crossAttention.forward(add(queries, queryPositions), keys, memory, options);
      return this.feedForward.forward(
        this.crossNorm.forward(drop(seen, this.config.dropout, options), queries),
        options,
      );
    });
  }
}

/** Linear layers through the given sizes, with an activation between them. */
export class Mlp {
  private readonly layers: Linear[];

  constructor(
    weights: Weights,
    sizes: readonly number[],
    private readonly activation: Activation = 'relu',
  ) {
    this.layers = sizes.slice(1).map((size, index) => new Linear(weights.at(`layers.${index}`), sizes[index], size));
  }

  /** `fused` applies to the last layer. */
  forward(x: Tensor, fused: { activation?: Activation; residual?: Tensor } = {}): Tensor {
    const { layers, activation } = this;
    return x.runtime.scope(() =>
      layers.reduce((hidden, layer) => layer.forward(hidden, layer === layers.at(-1) ? fused : { activation }), x),
    );
  }
}

export interface SineGrid {
  height: number;
  width: number;
  /** The rows and columns that are not padding; by default all. */
  validHeight?: number;
  validWidth?: number;
  channels: number;
  /** Taken from each cell's 1-based index. Deformable DETR's is 0.5. */
  offset?: number;
}

/** [height, width, channels]: each cell's sines and cosines of its row, then of its column, over a full turn. */
export function sinePositions(grid: SineGrid): Float32Array {
  const { height, width, validHeight = height, validWidth = width, channels, offset = 0 } = grid;
  const half = channels / 2;
  const waves = (length: number, valid: number): number[][] =>
    Array.from({ length }, (_, index) => {
      const angle = (2 * Math.PI * (index + 1 - offset)) / (valid + 1e-6);
      return Array.from({ length: half }, (_, i) =>
        (i % 2 ? Math.cos : Math.sin)(angle / 1e4 ** ((i - (i % 2)) / half)),
      );
    });
  const [rows, columns] = [waves(height, validHeight), waves(width, validWidth)];
  const positions = new Float32Array(height * width * channels);
  for (let cell = 0; cell < height * width; cell++) {
    positions.set(rows[Math.floor(cell / width)], cell * channels);
    positions.set(columns[cell % width], cell * channels + half);
  }
  return positions;
}
