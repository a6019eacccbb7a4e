import { add, dropout, expand, mul, narrow, reshape, type Tensor } from '@deixis/runtime';
import { drop, Embedding, type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import { Pooler } from '../layers/pooler.js';
import { runtimeOf, TextEmbeddings, type TextInputs } from '../layers/text-embeddings.js';
import {
  AttentionBlock,
  BertEncoder,
  FeedForward,
  type LayerConfig,
  type MaskOptions,
  type Streams,
} from '../layers/transformer.js';
import type { Weights } from '../weights/weights.js';
import { count, depth, embeddingsConfig, layerConfig, type ModelConfig } from './config.js';
import { AnswerHead } from './lxmert.js';
import { Model } from './model.js';

/** One row for each of N objects, each with its own sentence. */
export interface PerObjectInputs extends TextInputs {
  /** [N, visual_feat_dim], or [1, visual_feat_dim] for all alike. */
  visualFeats: Tensor;
  /** [N, 4]: corners, scaled to 0–1. */
  visualPos: Tensor;
  /** `i32` [N]: the object's rank among those of its type, from 1. */
  counts: Tensor;
}

/** Attention to a single key. Its weight is 1, so queries and keys are neither computed nor loaded. */
class OneKeyAttention {
  private readonly value: Linear;
  private readonly dense: Linear;
  private readonly norm: LayerNorm;

  constructor(
    weights: Weights,
    private readonly config: LayerConfig,
    projections = 'self',
  ) {
    const size = config.hiddenSize;
    this.value = new Linear(weights.at(`${projections}.value`), size, size);
    this.dense = new Linear(weights.at('output.dense'), size, size);
    this.norm = new LayerNorm(weights.at('output.LayerNorm'), size, config.layerNormEps);
  }

  /** `x` [N, T, H] attends to `key` [N, 1, H]. */
  forward(x: Tensor, key: Tensor, { training }: ForwardOptions): Tensor {
    const { heads, attentionDropout, hiddenDropout } = this.config;
    const [objects, length] = x.shape;
    let attended = this.value.forward(key);
    if (training && attentionDropout > 0) {
      const kept = dropout(x.runtime.full([objects, length, heads, 1], 1), { p: attentionDropout });
      attended = reshape(mul(kept, reshape(attended, [objects, 1, heads, -1])), x.shape);
    }
    const projected = this.dense.forward(attended);
    const spread = projected.size === x.size ? projected : expand(projected, x.shape);
    return this.norm.forward(drop(spread, hiddenDropout, { training }), x);
  }
}

/** A BERT layer on a sequence of one. */
class OneTokenLayer {
  private readonly attention: OneKeyAttention;
  private readonly feedForward: FeedForward;

  constructor(
    weights: Weights,
    config: LayerConfig,
    [attention, ...feedForward] = ['attention', 'intermediate', 'output'],
  ) {
    this.attention = new OneKeyAttention(weights.at(attention), config);
    this.feedForward = new FeedForward(weights, config, feedForward as [string, string]);
  }

  forward(x: Tensor, options: ForwardOptions): Tensor {
    return x.runtime.scope(() => this.feedForward.forward(this.attention.forward(x, x, options), options));
  }
}

/** LXMERT's cross-modality layer, for one region. `seeing` and `reading` share their weights. */
class OneRegionCrossLayer {
  private readonly reading: AttentionBlock;
  private readonly seeing: OneKeyAttention;
  private readonly languageAttention: AttentionBlock;
  private readonly languageFeedForward: FeedForward;
  private readonly vision: OneTokenLayer;

  constructor(
    weights: Weights,
    config: LayerConfig,
    /** After the last layer only the first token is read, so the others need no output. */
    private readonly isLast: boolean,
  ) {
    this.reading = new AttentionBlock(weights.at('visual_attention'), config, 'att');
    this.seeing = new OneKeyAttention(weights.at('visual_attention'), config, 'att');
    this.languageAttention = new AttentionBlock(weights.at('lang_self_att'), config);
    this.languageFeedForward = new FeedForward(weights, config, ['lang_inter', 'lang_output']);
    this.vision = new OneTokenLayer(weights, config, ['visn_self_att', 'visn_inter', 'visn_output']);
  }

  forward({ language, vision }: Streams, options: MaskOptions): Streams {
    return language.runtime.scope(() => {
      const seen = this.seeing.forward(language, vision, options);
      const read = this.reading.forward(vision, { ...options, context: language });
      const queries = this.isLast ? narrow(seen, 1, 0, 1) : seen;
      const attended = this.languageAttention.forward(queries, { ...options, context: seen });
      return {
        language: this.languageFeedForward.forward(attended, options),
        vision: this.vision.forward(read, options),
      };
    });
  }
}

/** The object's stream, and all that joins it to the sentence. */
class VisualSide {
  private readonly features: Linear;
  private readonly box: Linear;
  private readonly norms: Record<'visn' | 'box' | 'final', LayerNorm>;
  private readonly counts: Embedding;
  private readonly layers: OneTokenLayer[];
  private readonly crossLayers: OneRegionCrossLayer[];
  private readonly poolers: Record<keyof Streams, Pooler>;

  constructor(
    weights: Weights,
    config: ModelConfig,
    private readonly layer: LayerConfig,
  ) {
    const size = layer.hiddenSize;
    const norm = (name: string): LayerNorm => new LayerNorm(weights.at(`encoder.visn_fc.${name}_layer_norm`), size);
    const { maxPositions } = embeddingsConfig(config, layer);
    this.features = new Linear(weights.at('encoder.visn_fc.visn_fc'), count(config, 'visual_feat_dim', 2048), size);
    this.box = new Linear(weights.at('encoder.visn_fc.box_fc'), 4, size);
    this.norms = { visn: norm('visn'), box: norm('box'), final: norm('final') };
    this.counts = new Embedding(weights.at('embeddings.position_embeddings'), maxPositions, size, 0);
    this.layers = Array.from(
      { length: depth(config, 'r_layers', 3) },
      (_, at) => new OneTokenLayer(weights.at(`encoder.r_layers.${at}`), layer),
    );
    const length = depth(config, 'x_layers', 3);
    this.crossLayers = Array.from(
      { length },
      (_, at) => new OneRegionCrossLayer(weights.at(`encoder.x_layers.${at}`), layer, at === length - 1),
    );
    const pooler = (name: string): Pooler => new Pooler(weights.at(`${name}_pooler.dense`), size);
    this.poolers = { language: pooler('lang'), vision: pooler('vis') };
  }

  /** [N, T, H] → [N, H] */
  forward(language: Tensor, { visualFeats, visualPos, counts }: PerObjectInputs, options: MaskOptions): Tensor {
    const { visn, box, final } = this.norms;
    const appearance = add(box.forward(this.box.forward(visualPos)), visn.forward(this.features.forward(visualFeats)));
    const object = drop(final.forward(appearance, this.counts.forward(counts)), this.layer.hiddenDropout, options);
    const vision = this.layers.reduce((x, layer) => layer.forward(x, options), reshape(object, [counts.size, 1, -1]));
    const streams = this.crossLayers.reduce((both, layer) => layer.forward(both, options), { language, vision });
    return mul(this.poolers.language.forward(streams.language), this.poolers.vision.forward(streams.vision));
  }
}

/**
 * The coreference model of Chiyah-Garcia et al. (2022), as their code has it and under its names: LXMERT on one
 * sentence and one region for each object. `logits` is [N]. `vision: false` keeps the language layers alone, and
 * `head` is `linear` or `sequential`.
 */
export class PerObjectLxmert extends Model<PerObjectInputs, { logits: Tensor }> {
  readonly embeddings: TextEmbeddings;
  private readonly language: BertEncoder;
  private readonly visual?: VisualSide;
  private readonly head: Linear | AnswerHead;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const layer = { ...layerConfig(config), layerNormEps: 1e-12 };
    const [body, head] = [weights.at('lxrt_encoder.model.bert'), weights.at('logit_fc')];
    this.embeddings = new TextEmbeddings(body.at('embeddings'), {
      ...embeddingsConfig(config, layer),
      padding: { word: 0, position: 0, type: 0 },
    });
    this.language = new BertEncoder(body.at('encoder.layer'), layer, depth(config, 'l_layers', 5));
    if (config.vision !== false) this.visual = new VisualSide(body, config, layer);
    this.head = new (config.head === 'linear' ? Linear : AnswerHead)(head, layer.hiddenSize, 1);
  }

  forward(inputs: PerObjectInputs, { training }: ForwardOptions = {}): { logits: Tensor } {
    const options = { mask: inputs.attentionMask, training };
    return runtimeOf(inputs).scope(() => {
      const language = this.language.forward(this.embeddings.forward(inputs, options), options);
      const pooled = this.visual?.forward(language, inputs, options) ?? narrow(language, 1, 0, 1);
      return { logits: reshape(this.head.forward(pooled), [-1]) };
    });
  }
}
