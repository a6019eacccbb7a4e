import {
  add,
  cast,
  cat,
  div,
  matmul,
  narrow,
  normalize,
  type Pausing,
  reshape,
  select,
  softmax,
  sub,
  type Tensor,
} from '@deixis/runtime';
import { BertModel } from '../architectures/bert.js';
import { count, type ModelConfig, refuse } from '../architectures/config.js';
import { ResNet } from '../architectures/resnet.js';
import { IMAGENET } from '../images/preprocess.js';
import { type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import { Conv2d } from '../layers/convolution.js';
import { DetrDecoderLayer, DetrEncoderLayer, Mlp } from '../layers/detr.js';
import type { GrounderOutputs } from '../pipelines/detectors.js';
import type { Weights } from '../weights/weights.js';
import { cellPositions, cellTable, levelOf } from './cells.js';
import {
  checkBatch,
  type GrounderPreprocessing,
  type GroundingInputs,
  type GroundingTargets,
  type GroundingText,
  type ImageBatch,
  Resizer,
  TrainableGrounder,
} from './grounder.js';
import { mdetrLosses } from './mdetr-losses.js';
import { grounderSettings } from './settings.js';

const PUBLISHED = {
  queries: 100,
  dropout: 0.1,
  depths: [3, 4, 23, 3],
  text: { model_type: 'roberta', max_position_embeddings: 514, type_vocab_size: 1, layer_norm_eps: 1e-5 },
};
const DECODER_NAMES: Record<string, string> = { multihead_attn: 'cross_attn_image', norm2: 'norm3', norm3: 'norm4' };
const TEMPERATURE = 0.07;

/** [B, cells, H], [B or 1, cells, H] and [B, cells]. */
type Features = { tokens: Tensor; positions: Tensor; mask: Tensor };

/** MDETR (Kamath et al., 2021): DETR over the picture's cells and the text's tokens together. */
export class Mdetr extends TrainableGrounder<Features> {
  readonly iouThreshold = undefined;
  readonly preprocessing: GrounderPreprocessing;
  readonly maxTokens: number;
  readonly maxTrainingTokens: number;
  private readonly backbone: ResNet;
  private readonly inputProjection: Conv2d;
  private readonly textEncoder: BertModel;
  private readonly resizer: Resizer;
  private readonly encoder: DetrEncoderLayer[];
  private readonly queryPositions: Tensor;
  private readonly decoder: DetrDecoderLayer[];
  private readonly decoderNorm: LayerNorm;
  private readonly tokenHead: Linear;
  private readonly boxHead: Mlp;
  private readonly queryProjection: Linear;
  private readonly tokenProjection: Linear;
  private readonly noObjectWeight: number;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const settings = grounderSettings(config, PUBLISHED);
    const { hiddenSize: width, shortestEdge, longestEdge } = settings;
    const transformer = weights.at('transformer');
    this.backbone = new ResNet(weights.at('backbone.0.body'), { ...settings.backbone, naming: 'torchvision' });
    this.inputProjection = new Conv2d(weights.at('input_proj'), this.backbone.channels.at(-1) as number, width, 1);
    this.textEncoder = new BertModel(transformer.at('text_encoder'), settings.text, { pooler: false });
    const textWidth = this.textEncoder.layerConfig.hiddenSize;
    this.resizer = new Resizer(transformer.at('resizer'), textWidth, width, settings.dropout);
    this.encoder = Array.from(
      { length: settings.encoderLayers },
      (_, index) => new DetrEncoderLayer(transformer.at(`encoder.layers.${index}`), settings),
    );
    this.queryPositions = weights.get('query_embed.weight', [settings.queries, width], { std: 1 });
    this.decoder = Array.from({ length: settings.decoderLayers }, (_, index) => {
      const layer = transformer.at(`decoder.layers.${index}`);
      const named = layer.renamed((name) => name.replace(/^\w+/, (part) => DECODER_NAMES[part] ?? part));
      return new DetrDecoderLayer(named, settings);
    });
    this.decoderNorm = new LayerNorm(transformer.at('decoder.norm'), width, 1e-5);
    this.tokenHead = new Linear(weights.at('class_embed'), width, settings.maxTextLength);
    this.boxHead = new Mlp(weights.at('bbox_embed'), [width, width, width, 4]);
    const aligned = count(config, 'contrastive_size', 64);
    this.queryProjection = new Linear(weights.at('contrastive_align_projection_image'), width, aligned);
    this.tokenProjection = new Linear(weights.at('contrastive_align_projection_text'), width, aligned);
    const eos = config.eos_coefficient ?? 0.1;
    this.noObjectWeight = typeof eos === 'number' && eos > 0 ? eos : refuse('eos_coefficient', eos, 'above 0');

    this.preprocessing = { ...IMAGENET, resize: { shortestEdge, longestEdge, rule: 'mdetr' } };
    this.maxTokens = this.textEncoder.embeddings.maxLength;
    // The last token closes the text, and is never a target.
    this.maxTrainingTokens = Math.min(this.maxTokens, settings.maxTextLength);
  }

  encodeImage(images: ImageBatch): Features {
    const rt = images.pixelValues.runtime;
    return rt.scope(() => {
      const map = this.inputProjection.forward(this.backbone.forward(images.pixelValues).at(-1) as Tensor);
      const [batch, , , width] = map.shape;
      const levels = [levelOf(images, map)];
      const mask = cellTable(rt, levels, batch, ({ padding }) => [padding ? 0 : 1]);
      return {
        tokens: reshape(map, [batch, -1, width]),
        positions: cellPositions(rt, levels, width),
        mask: reshape(mask, [batch, -1]),
      };
    });
  }

  ground(features: Features, text: GroundingText, options: ForwardOptions = {}): GrounderOutputs {
    return features.tokens.runtime.scope(() => {
      const hidden = this.decoderNorm.forward(this.transform(features, text, options).layers.at(-1) as Tensor);
      const noObject = select(softmax(this.tokenHead.forward(hidden)), -1, -1);
      return { boxes: this.boxHead.forward(hidden, { activation: 'sigmoid' }), scores: sub(1, noObject) };
    });
  }

  *losses(
    inputs: GroundingInputs,
    targets: GroundingTargets,
    options: ForwardOptions = {},
  ): Pausing<Record<string, Tensor>> {
    checkBatch(inputs, targets);
    const [batch, length] = inputs.inputIds.shape;
    const predictions = inputs.pixelValues.runtime.scope(() => {
      const { memory, layers } = this.transform(this.encodeImage(inputs), inputs, options);
      const hidden = this.decoderNorm.forward(cat(layers, { dim: 1 }));
      const byLayer = (x: Tensor): Tensor => reshape(x, [batch, layers.length, -1, x.shape[2]]);
      const queries = normalize(this.queryProjection.forward(hidden));
      const tokens = normalize(this.tokenProjection.forward(narrow(memory, 1, -length, length)));
      return {
        logits: byLayer(this.tokenHead.forward(hidden)),
        boxes: byLayer(this.boxHead.forward(hidden, { activation: 'sigmoid' })),
        similarity: byLayer(div(matmul(queries, tokens, { transposeB: true }), TEMPERATURE)),
      };
    });
    return yield* mdetrLosses(predictions, targets, this.noObjectWeight);
  }

  /** The encoder's output, [B, cells + T, H], and each decoder layer's, [B, queries, H]. */
  private transform(
    image: Features,
    { inputIds, attentionMask }: GroundingText,
    { training }: ForwardOptions,
  ): { memory: Tensor; layers: Tensor[] } {
    const rt = inputIds.runtime;
    const { lastHiddenState } = this.textEncoder.forward({ inputIds, attentionMask }, { training });
    const words = this.resizer.forward(lastHiddenState, { training });
    const [batch, length, width] = words.shape;
    const positions = cat([image.positions, rt.zeros([image.positions.shape[0], length, width])], { dim: 1 });
    const mask = cat([image.mask, cast(attentionMask, 'f32')], { dim: 1 });
    const memory = this.encoder.reduce(
      (x, layer) => layer.forward(x, { positions, mask, training }),
      cat([image.tokens, words], { dim: 1 }),
    );

    const context = { queryPositions: this.queryPositions, memory, keys: add(memory, positions), mask, training };
    const layers: Tensor[] = [rt.zeros([batch, ...this.queryPositions.shape])];
    for (const [index, layer] of this.decoder.entries()) layers.push(layer.forward(layers[index], context));
    return { memory, layers: layers.slice(1) };
  }
}
