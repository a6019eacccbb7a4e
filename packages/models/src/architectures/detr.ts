import { add, amax, argmax, matmul, narrow, reshape, softmax, type Tensor } from '@deixis/runtime';
import type { Size } from '../images/geometry.js';
import type { PreparedImage } from '../images/preprocess.js';
import { type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import { Conv2d } from '../layers/convolution.js';
import { DetrDecoderLayer, DetrEncoderLayer, type DetrLayerConfig, Mlp, sinePositions } from '../layers/detr.js';
import { throughLayers } from '../layers/transformer.js';
import type { DetectorOutputs, ObjectDetector } from '../pipelines/detectors.js';
import type { Weights } from '../weights/weights.js';
import { activationOf, count, depth, fraction, labelsOf, type ModelConfig, refuse } from './config.js';
import { Model } from './model.js';
import { ResNet, type ResNetConfig, resnetConfig } from './resnet.js';

export interface DetrInputs {
  /** [B, H, W, 3] */
  pixelValues: Tensor;
  /** Each picture's size before it was padded to the right and below. It stands for transformers' `pixel_mask`. */
  sizes?: readonly Size[];
}

export interface DetrOutputs {
  /** [B, queries, labels + 1]; the last means "no object". */
  logits: Tensor;
  /** [B, queries, 4]: centres and sizes, as shares of the picture. */
  predBoxes: Tensor;
  /** [B, queries, H] */
  lastHiddenState: Tensor;
}

/** transformers' names for the parts of PyTorch's layers. */
const SHARED_NAMES = { norm1: 'self_attn_layer_norm', linear1: 'fc1', linear2: 'fc2' };
const LAYER_NAMES: Record<'encoder' | 'decoder', Record<string, string>> = {
  encoder: { ...SHARED_NAMES, norm2: 'final_layer_norm' },
  decoder: {
    ...SHARED_NAMES,
    multihead_attn: 'encoder_attn',
    norm2: 'encoder_attn_layer_norm',
    norm3: 'final_layer_norm',
  },
};

function backboneConfig(config: ModelConfig): ResNetConfig {
  const nested = config.backbone_config as ModelConfig | null | undefined;
  const type = nested?.model_type ?? 'timm_backbone';
  // As in the paper's training, the stem and the first stage stay as they are.
  const frozenStages = 2;
  if (type === 'resnet') return { ...resnetConfig(nested as ModelConfig), frozenStages };
  if (type !== 'timm_backbone') refuse('backbone_config.model_type', type, 'a ResNet');
  const name = String(nested?.backbone ?? config.backbone ?? 'resnet50');
  const architecture =
    /\bresnet-?\d+(?=\.|$)/.exec(name)?.[0].replace('-', '') ?? refuse('backbone', name, 'a plain ResNet');
  const naming = config.use_timm_backbone === false ? 'transformers' : 'torchvision';
  return { ...resnetConfig({ architecture }), naming, frozenStages, dilateLastStage: !!config.dilation };
}

function layersOf<Layer>(
  Class: new (weights: Weights, config: DetrLayerConfig) => Layer,
  weights: Weights,
  config: ModelConfig,
  side: 'encoder' | 'decoder',
): Layer[] {
  const [hiddenSize, heads] = [count(config, 'd_model', 256), count(config, `${side}_attention_heads`, 8)];
  if (hiddenSize % heads !== 0) refuse(`${side}_attention_heads`, heads, `a divisor of d_model, ${hiddenSize}`);
  const settings: DetrLayerConfig = {
    hiddenSize,
    heads,
    intermediateSize: count(config, `${side}_ffn_dim`, 2048),
    activation: activationOf(config, 'activation_function', 'relu'),
    dropout: fraction(config, 'dropout', 0.1),
    attentionDropout: fraction(config, 'attention_dropout', 0),
    activationDropout: fraction(config, 'activation_dropout', 0),
    packed: false,
  };
  const rename = (name: string): string => name.replace(/^\w+/, (part) => LAYER_NAMES[side][part] ?? part);
  return Array.from(
    { length: depth(config, `${side}_layers`, 6) },
    (_, index) => new Class(weights.at(`model.${side}.layers.${index}`).renamed(rename), settings),
  );
}

/** The positions [B, cells, H] of a feature map's cells and, for padded pictures, which cells are not padding. */
function gridOf(map: Tensor, { pixelValues, sizes }: DetrInputs): { positions: Tensor; mask?: Tensor } {
  const { runtime } = map;
  const [batch, height, width, channels] = map.shape;
  const cells = height * width;
  if (!sizes) return { positions: runtime.tensor(sinePositions({ height, width, channels }), [1, cells, channels]) };
  if (sizes.length !== batch) throw new RangeError(`DETR has ${batch} pictures and ${sizes.length} sizes.`);
  const [positions, mask] = [new Float32Array(batch * cells * channels), new Float32Array(batch * cells)];
  for (const [index, size] of sizes.entries()) {
    const validHeight = Math.min(height, Math.ceil((size.height * height) / pixelValues.shape[1]));
    const validWidth = Math.min(width, Math.ceil((size.width * width) / pixelValues.shape[2]));
    positions.set(sinePositions({ height, width, channels, validHeight, validWidth }), index * cells * channels);
    for (let start = index * cells, row = 0; row < validHeight; row++, start += width)
      mask.fill(1, start, start + validWidth);
  }
  return { positions: runtime.tensor(positions, [batch, cells, channels]), mask: runtime.tensor(mask, [batch, cells]) };
}

/** DETR (Carion et al., 2020). */
export class DetrForObjectDetection extends Model<DetrInputs, DetrOutputs> implements ObjectDetector {
  readonly labels: string[];
  readonly threshold = 0.7;
  private readonly backbone: ResNet;
  private readonly inputProjection: Conv2d;
  private readonly queryPositions: Tensor;
  private readonly encoder: DetrEncoderLayer[];
  private readonly decoder: DetrDecoderLayer[];
  private readonly decoderNorm: LayerNorm;
  private readonly classifier: Linear;
  private readonly boxPredictor: Mlp;

  /** transformers 5 has renamed some modules. The published checkpoints' names are the ones kept here. */
  static respell(name: string): string {
    return name
      .replace('.backbone.model.', '.backbone.conv_encoder.model.')
      .replace('.o_proj.', '.out_proj.')
      .replace('.mlp.fc', '.fc');
  }

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const positions = config.position_embedding_type ?? 'sine';
    if (positions !== 'sine') refuse('position_embedding_type', positions, '"sine"');
    const size = count(config, 'd_model', 256);
    if (size % 4 !== 0) refuse('d_model', size, 'a multiple of 4');
    this.labels = labelsOf(config);
    this.backbone = new ResNet(weights.at('model.backbone.conv_encoder.model'), backboneConfig(config));
    this.inputProjection = new Conv2d(
      weights.at('model.input_projection'),
      this.backbone.channels.at(-1) as number,
      size,
      1,
    );
    this.queryPositions = weights.get('model.query_position_embeddings.weight', [
      count(config, 'num_queries', 100),
      size,
    ]);
    this.encoder = layersOf(DetrEncoderLayer, weights, config, 'encoder');
    this.decoder = layersOf(DetrDecoderLayer, weights, config, 'decoder');
    this.decoderNorm = new LayerNorm(weights.at('model.decoder.layernorm'), size, 1e-5);
    this.classifier = new Linear(weights.at('class_labels_classifier'), size, this.labels.length + 1);
    this.boxPredictor = new Mlp(weights.at('bbox_predictor'), [size, size, size, 4]);
  }

  forward(inputs: DetrInputs, { training }: ForwardOptions = {}): DetrOutputs {
    const { pixelValues } = inputs;
    if (!pixelValues || 'pixelMask' in inputs)
      throw new TypeError(
        "DETR takes { pixelValues } [batch, height, width, 3] and, in place of a mask, the pictures' sizes.",
      );
    const { runtime } = pixelValues;
    const { queryPositions } = this;
    return runtime.scope(() => {
      const map = runtime.scope(() =>
        this.inputProjection.forward(this.backbone.forward(pixelValues).at(-1) as Tensor),
      );
      const [batch, , , size] = map.shape;
      const { positions, mask } = gridOf(map, inputs);
      const memory = throughLayers(this.encoder, reshape(map, [batch, -1, size]), { positions, mask, training });
      const context = { queryPositions, memory, keys: add(memory, positions), mask, training };
      const decoded = throughLayers(this.decoder, runtime.zeros([batch, ...queryPositions.shape]), context);
      const lastHiddenState = this.decoderNorm.forward(decoded);
      return {
        logits: this.classifier.forward(lastHiddenState),
        predBoxes: this.boxPredictor.forward(lastHiddenState, { activation: 'sigmoid' }),
        lastHiddenState,
      };
    });
  }

  detect({ pixelValues, size: { width: w, height: h } }: PreparedImage): DetectorOutputs {
    const { runtime } = pixelValues;
    return runtime.scope(() => {
      const { logits, predBoxes } = this.forward({ pixelValues });
      const chances = narrow(softmax(reshape(logits, logits.shape.slice(1))), -1, 0, this.labels.length);
      const toCorners = [
        [w, 0, w, 0],
        [0, h, 0, h],
        [-w / 2, 0, w / 2, 0],
        [0, -h / 2, 0, h / 2],
      ];
      return {
        boxes: matmul(reshape(predBoxes, [-1, 4]), runtime.tensor(toCorners.flat(), [4, 4])),
        scores: amax(chances, { dim: -1 }),
        classes: argmax(chances),
      };
    });
  }
}
