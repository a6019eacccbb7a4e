import { add, mul, type Tensor } from '@deixis/runtime';
import { drop, type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import { Pooler } from '../layers/pooler.js';
import { runtimeOf, TextEmbeddings, type TextInputs } from '../layers/text-embeddings.js';
import { BertEncoder, CrossLayer, type LayerConfig } from '../layers/transformer.js';
import type { Weights } from '../weights/weights.js';
import { count, depth, embeddingsConfig, layerConfig, type ModelConfig } from './config.js';
import { Model } from './model.js';

export interface LxmertInputs extends TextInputs {
  /** [B, regions, visual_feat_dim] */
  visualFeats: Tensor;
  /** [B, regions, visual_pos_dim]: boxes, scaled to 0–1. */
  visualPos: Tensor;
  /** [B, regions], 0 for padding. */
  visualAttentionMask?: Tensor;
}

/** [B, T, H], [B, regions, H], and [B, H] if the model has a pooler. */
export type LxmertOutputs = { languageOutput: Tensor; visionOutput: Tensor; pooledOutput?: Tensor };

/** A region is the mean of its normalised features and its normalised box. */
class RegionEmbeddings {
  private readonly features: Linear;
  private readonly featuresNorm: LayerNorm;
  private readonly box: Linear;
  private readonly boxNorm: LayerNorm;

  constructor(
    weights: Weights,
    config: ModelConfig,
    private readonly layer: LayerConfig,
  ) {
    this.features = new Linear(weights.at('visn_fc'), count(config, 'visual_feat_dim', 2048), layer.hiddenSize);
    this.featuresNorm = new LayerNorm(weights.at('visn_layer_norm'), layer.hiddenSize);
    this.box = new Linear(weights.at('box_fc'), count(config, 'visual_pos_dim', 4), layer.hiddenSize);
    this.boxNorm = new LayerNorm(weights.at('box_layer_norm'), layer.hiddenSize);
  }

  forward(inputs: LxmertInputs, options: ForwardOptions): Tensor {
    this.check(inputs);
    return inputs.visualFeats.runtime.scope(() => {
      const features = this.featuresNorm.forward(this.features.forward(inputs.visualFeats));
      const box = this.boxNorm.forward(this.box.forward(inputs.visualPos));
      return drop(mul(add(features, box), 0.5), this.layer.hiddenDropout, options);
    });
  }

  private check({ inputIds, visualFeats, visualPos, visualAttentionMask }: LxmertInputs): void {
    const regions = [inputIds.shape[0], visualFeats?.shape?.[1] ?? 'regions'];
    const expect = (name: string, tensor: Tensor | undefined, shape: unknown[]): void => {
      if (String(tensor?.shape) === String(shape)) return;
      const found = tensor?.shape ? `has shape [${tensor.shape.join(', ')}]` : 'is not a tensor';
      throw new Error(`${name} ${found}, but must be [${shape.join(', ')}].`);
    };
    expect('visualFeats', visualFeats, [...regions, this.features.weight.shape[1]]);
    expect('visualPos', visualPos, [...regions, this.box.weight.shape[1]]);
    if (visualAttentionMask) expect('visualAttentionMask', visualAttentionMask, regions);
  }
}

/** LXMERT (Tan and Bansal, 2019): an encoder for the words, one for the regions, then layers across both. */
export class LxmertModel extends Model<LxmertInputs, LxmertOutputs> {
  readonly embeddings: TextEmbeddings;
  private readonly regions: RegionEmbeddings;
  private readonly languageEncoder: BertEncoder;
  private readonly regionEncoder: BertEncoder;
  private readonly crossLayers: CrossLayer[];
  private readonly pooler?: Pooler;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    // transformers fixes LXMERT's epsilon, whatever the config says.
    const layer = { ...layerConfig(config), layerNormEps: 1e-12 };
    this.embeddings = new TextEmbeddings(weights.at('embeddings'), {
      ...embeddingsConfig(config, layer),
      padding: { word: 0, position: 0, type: 0 },
    });
    this.regions = new RegionEmbeddings(weights.at('encoder.visn_fc'), config, layer);
    this.languageEncoder = new BertEncoder(weights.at('encoder.layer'), layer, depth(config, 'l_layers', 9));
    this.regionEncoder = new BertEncoder(weights.at('encoder.r_layers'), layer, depth(config, 'r_layers', 5));
    this.crossLayers = Array.from(
      { length: depth(config, 'x_layers', 5) },
      (_, index) => new CrossLayer(weights.at(`encoder.x_layers.${index}`), layer),
    );
    this.pooler = Pooler.optional(weights.at('pooler.dense'), layer.hiddenSize);
  }

  forward(inputs: LxmertInputs, { training }: ForwardOptions = {}): LxmertOutputs {
    const { attentionMask: languageMask, visualAttentionMask: visionMask } = inputs;
    return runtimeOf(inputs).scope(() => {
      const words = this.embeddings.forward(inputs, { training });
      const regions = this.regions.forward(inputs, { training });
      let streams = {
        language: this.languageEncoder.forward(words, { mask: languageMask, training }),
        vision: this.regionEncoder.forward(regions, { mask: visionMask, training }),
      };
      for (const layer of this.crossLayers) streams = layer.forward(streams, { languageMask, visionMask, training });
      const outputs = { languageOutput: streams.language, visionOutput: streams.vision };
      return this.pooler ? { ...outputs, pooledOutput: this.pooler.forward(streams.language) } : outputs;
    });
  }
}

/** LXMERT's head for answers: twice as wide, GELU, norm, then the logits. */
export class AnswerHead {
  private readonly widen: Linear;
  private readonly norm: LayerNorm;
  private readonly answer: Linear;

  constructor(weights: Weights, size: number, answers: number) {
    this.widen = new Linear(weights.at('0'), size, 2 * size);
    this.norm = new LayerNorm(weights.at('2'), 2 * size);
    this.answer = new Linear(weights.at('3'), 2 * size, answers);
  }

  forward(x: Tensor): Tensor {
    return x.runtime.scope(() => this.answer.forward(this.norm.forward(this.widen.forward(x, { activation: 'gelu' }))));
  }
}
