import { type AttentionOptions, adjoined, attention, linear, selfAttention, type Tensor } from '@deixis/runtime';
import type { Weights } from '../weights/weights.js';
import { type Activation, drop, type ForwardOptions, LayerNorm, Linear } from './basic.js';

export interface LayerConfig {
  hiddenSize: number;
  heads: number;
  intermediateSize: number;
  activation: Activation;
  layerNormEps: number;
  hiddenDropout: number;
  attentionDropout: number;
  /** After attention's output projection; by default `hiddenDropout`. */
  projectionDropout?: number;
}

export interface MaskOptions extends ForwardOptions {
  /** [batch, keys], 0 where a key is padding. */
  mask?: Tensor;
}

/** Projects back to the hidden size, adds the residual and normalises. */
class Output {
  private readonly dense: Linear;
  private readonly norm: LayerNorm;

  constructor(
    weights: Weights,
    inFeatures: number,
    config: LayerConfig,
    private readonly dropout: number,
  ) {
    this.dense = new Linear(weights.at('dense'), inFeatures, config.hiddenSize);
    this.norm = new LayerNorm(weights.at('LayerNorm'), config.hiddenSize, config.layerNormEps);
  }

  forward(x: Tensor, residual: Tensor, options: ForwardOptions): Tensor {
    return this.norm.forward(drop(this.dense.forward(x), this.dropout, options), residual);
  }
}

/** Attention's three input projections, and the attention itself. */
export class ProjectedAttention {
  private readonly projections: Linear[];

  /** `names` are those of the queries', the keys' and the values' projections. */
  constructor(weights: Weights, size: number, names: string[]) {
    this.projections = names.map((name) => new Linear(weights.at(name), size, size));
    weights.adjoin(this.projections.map(({ weight }) => weight));
    weights.adjoin(this.projections.map(({ bias }) => bias));
  }

  forward(query: Tensor, key: Tensor, value: Tensor, options: AttentionOptions): Tensor {
    const [q, k, v] = this.projections;
    return query.runtime.scope(() => {
      const qkv = key === query && value === query && this.projectTogether(query);
      return qkv ? selfAttention(qkv, options) : attention(q.forward(query), k.forward(key), v.forward(value), options);
    });
  }

  /** All three projections in one kernel, where the hidden size let their weights be adjoined. */
  private projectTogether(x: Tensor): Tensor | undefined {
    const weight = adjoined(this.projections.map(({ weight }) => weight));
    const bias = adjoined(this.projections.map(({ bias }) => bias as Tensor));
    return weight && bias && linear(x, weight, { bias });
  }
}

/** Multi-head attention, then residual and norm. LXMERT's cross-attention keeps its projections under `att`. */
export class AttentionBlock {
  private readonly attention: ProjectedAttention;
  private readonly output: Output;

  constructor(
    weights: Weights,
    private readonly config: LayerConfig,
    projections: 'self' | 'att' = 'self',
  ) {
    const size = config.hiddenSize;
    this.attention = new ProjectedAttention(weights.at(projections), size, ['query', 'key', 'value']);
    this.output = new Output(weights.at('output'), size, config, config.projectionDropout ?? config.hiddenDropout);
  }

  /** `x` [B, T, H] attends to `context` [B, S, H], by default itself; `mask` belongs to the context. */
  forward(x: Tensor, options: MaskOptions & { context?: Tensor } = {}): Tensor {
    const { context = x, mask, training } = options;
    const settings = { heads: this.config.heads, keyMask: mask, dropout: training ? this.config.attentionDropout : 0 };
    return x.runtime.scope(() =>
      this.output.forward(this.attention.forward(x, context, context, settings), x, options),
    );
  }
}

/** Two linear layers, then residual and norm. */
export class FeedForward {
  private readonly intermediate: Linear;
  private readonly output: Output;

  constructor(
    weights: Weights,
    private readonly config: LayerConfig,
    [intermediate, output] = ['intermediate', 'output'],
  ) {
    this.intermediate = new Linear(weights.at(`${intermediate}.dense`), config.hiddenSize, config.intermediateSize);
    this.output = new Output(weights.at(output), config.intermediateSize, config, config.hiddenDropout);
  }

  forward(x: Tensor, options: ForwardOptions = {}): Tensor {
    const { activation } = this.config;
    return x.runtime.scope(() => this.output.forward(this.intermediate.forward(x, { activation }), x, options));
  }
}

export class BertLayer {
  private readonly attention: AttentionBlock;
  private readonly feedForward: FeedForward;

  constructor(weights: Weights, config: LayerConfig) {
    this.attention = new AttentionBlock(weights.at('attention'), config);
    this.feedForward = new FeedForward(weights, config);
  }

  forward(x: Tensor, options: MaskOptions = {}): Tensor {
    return x.runtime.scope(() => this.feedForward.forward(this.attention.forward(x, options), options));
  }
}

/** Runs layers in turn. Freeing each one's input makes memory independent of depth. */
export function throughLayers<Options>(
  layers: readonly { forward(x: Tensor, options: Options): Tensor }[],
  x: Tensor,
  options: Options,
): Tensor {
  return x.runtime.scope(() =>
    layers.reduce((hidden, layer) => {
      const next = layer.forward(hidden, options);
      if (hidden !== x) hidden.dispose();
      return next;
    }, x),
  );
}

/** BERT layers named `0`, `1`, ... */
export class BertEncoder {
  readonly layers: BertLayer[];

  constructor(weights: Weights, config: LayerConfig, depth: number) {
    this.layers = Array.from({ length: depth }, (_, index) => new BertLayer(weights.at(`${index}`), config));
  }

  forward(x: Tensor, options: MaskOptions = {}): Tensor {
    return throughLayers(this.layers, x, options);
  }
}

export type Streams = { language: Tensor; vision: Tensor };

export interface CrossOptions extends ForwardOptions {
  languageMask?: Tensor;
  visionMask?: Tensor;
}

/** LXMERT's cross-modality layer: one attention serves both directions, then each stream has a BERT layer. */
export class CrossLayer {
  private readonly crossAttention: AttentionBlock;
  private readonly language: BertLayer;
  private readonly vision: BertLayer;

  constructor(weights: Weights, config: LayerConfig) {
    const parts: Record<string, string> = { attention: 'self_att', intermediate: 'inter', output: 'output' };
    const stream = (name: string): Weights =>
      weights.renamed((key) => key.replace(/^\w+/, (part) => `${name}_${parts[part]}`));
    this.crossAttention = new AttentionBlock(weights.at('visual_attention'), config, 'att');
    this.language = new BertLayer(stream('lang'), config);
    this.vision = new BertLayer(stream('visn'), config);
  }

  forward({ language, vision }: Streams, { languageMask, visionMask, training }: CrossOptions = {}): Streams {
    return language.runtime.scope(() => {
      const seeing = this.crossAttention.forward(language, { context: vision, mask: visionMask, training });
      const reading = this.crossAttention.forward(vision, { context: language, mask: languageMask, training });
      return {
        language: this.language.forward(seeing, { mask: languageMask, training }),
        vision: this.vision.forward(reading, { mask: visionMask, training }),
      };
    });
  }
}
