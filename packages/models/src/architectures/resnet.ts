import { globalAvgPool2d, maxPool2d, type Tensor } from '@deixis/runtime';
import { Linear } from '../layers/basic.js';
import { Conv2d, type Conv2dSettings } from '../layers/convolution.js';
import type { Weights } from '../weights/weights.js';
import { count, labelsOf, MAX_LAYERS, type ModelConfig, refuse } from './config.js';
import { Model } from './model.js';

export interface ResNetShape {
  /** Blocks of 1×1, 3×3 and 1×1 convolutions, a quarter as wide inside; else two of 3×3. */
  bottleneck: boolean;
  stemWidth: number;
  /** The blocks in each stage. Fewer than four stages make a truncated network. */
  depths: readonly number[];
  /** The channels that each stage puts out. */
  widths: readonly number[];
}

export interface ResNetConfig extends ResNetShape {
  /** timm has torchvision's names. */
  naming: keyof typeof NAMINGS;
  inChannels?: number;
  /** A bottleneck strides in its first convolution, as in the paper and Detectron2, and not in its 3×3. */
  strideIn1x1?: boolean;
  /** The last stage dilates in place of striding. */
  dilateLastStage?: boolean;
  /** Detectron2's `FREEZE_AT`: 1 gives the stem no gradient, 2 the first stage as well, and so on. */
  frozenStages?: number;
}

/** A convolution's name, then its batch norm's. */
type Names = [string, string];

interface Naming {
  stem: Names;
  block(stage: number, block: number): string;
  layer(layer: number): Names;
  shortcut: Names;
}

const NAMINGS: Record<'torchvision' | 'detectron2' | 'transformers', Naming> = {
  torchvision: {
    stem: ['conv1', 'bn1'],
    block: (stage, block) => `layer${stage + 1}.${block}`,
    layer: (layer) => [`conv${layer + 1}`, `bn${layer + 1}`],
    shortcut: ['downsample.0', 'downsample.1'],
  },
  detectron2: {
    stem: ['stem.conv1', 'stem.conv1.norm'],
    block: (stage, block) => `res${stage + 2}.${block}`,
    layer: (layer) => [`conv${layer + 1}`, `conv${layer + 1}.norm`],
    shortcut: ['shortcut', 'shortcut.norm'],
  },
  transformers: {
    stem: ['embedder.embedder.convolution', 'embedder.embedder.normalization'],
    block: (stage, block) => `encoder.stages.${stage}.layers.${block}`,
    layer: (layer) => [`layer.${layer}.convolution`, `layer.${layer}.normalization`],
    shortcut: ['shortcut.convolution', 'shortcut.normalization'],
  },
};

const DEPTHS = { 18: [2, 2, 2, 2], 34: [3, 4, 6, 3], 50: [3, 4, 6, 3], 101: [3, 4, 23, 3], 152: [3, 8, 36, 3] };
/** A frozen norm cannot rein in a random network, so each residual branch starts small. */
const BRANCH_GAIN = 0.25;

export function resnetShape(layers: number): ResNetShape {
  const depths =
    DEPTHS[layers as keyof typeof DEPTHS] ?? refuse('ResNet depth', layers, `one of ${Object.keys(DEPTHS).join(', ')}`);
  const bottleneck = layers >= 50;
  return {
    bottleneck,
    stemWidth: 64,
    depths,
    widths: [64, 128, 256, 512].map((width) => (bottleneck ? 4 * width : width)),
  };
}

/** A convolution that keeps the map's size, apart from its stride, and its batch norm. */
function convNorm(weights: Weights, [conv, norm]: Names, [from, to, side]: number[], settings: Conv2dSettings): Conv2d {
  const padding = ((settings.dilation ?? 1) * (side - 1)) / 2;
  return new Conv2d(weights.at(conv), from, to, side, { ...settings, padding, norm: weights.at(norm) });
}

interface BlockSettings {
  from: number;
  to: number;
  stride: number;
  /** Of the first 3×3, then of any other. */
  dilations: [number, number];
  frozen: boolean;
}

class ResidualBlock {
  private readonly layers: Conv2d[];
  private readonly shortcut?: Conv2d;

  constructor(weights: Weights, config: ResNetConfig, { from, to, stride, dilations, frozen }: BlockSettings) {
    const { layer, shortcut } = NAMINGS[config.naming];
    const inner = Math.floor(to / 4);
    const layers: [number[], Conv2dSettings][] = config.bottleneck
      ? [
          [[from, inner, 1], { stride: config.strideIn1x1 ? stride : 1 }],
          [[inner, inner, 3], { stride: config.strideIn1x1 ? 1 : stride, dilation: dilations[0] }],
          [[inner, to, 1], { gain: BRANCH_GAIN }],
        ]
      : [
          [[from, to, 3], { stride, dilation: dilations[0] }],
          [[to, to, 3], { dilation: dilations[1], gain: BRANCH_GAIN }],
        ];
    this.layers = layers.map(([sizes, settings], i) => convNorm(weights, layer(i), sizes, { ...settings, frozen }));
    if (from !== to || stride > 1) this.shortcut = convNorm(weights, shortcut, [from, to, 1], { stride, frozen });
  }

  forward(x: Tensor): Tensor {
    return x.runtime.scope(() =>
      this.layers.reduce((hidden, layer) => {
        const residual = layer === this.layers.at(-1) ? (this.shortcut?.forward(x) ?? x) : undefined;
        return layer.forward(hidden, { activation: 'relu', residual });
      }, x),
    );
  }
}

/** ResNet (He et al., 2016) as a backbone, with frozen batch norms. */
export class ResNet {
  /** Of each stage's map. */
  readonly channels: number[] = [];
  readonly strides: number[] = [];
  private readonly stem: Conv2d;
  private readonly stages: ResidualBlock[][];

  constructor(weights: Weights, config: ResNetConfig) {
    const { stemWidth, depths, widths, inChannels = 3, frozenStages = 0 } = config;
    const naming = NAMINGS[config.naming];
    this.stem = convNorm(weights, naming.stem, [inChannels, stemWidth, 7], { stride: 2, frozen: frozenStages > 0 });
    this.stages = depths.map((depth, stage) => {
      const dilation = config.dilateLastStage && stage === depths.length - 1 ? 2 : 1;
      const stride = stage === 0 || dilation > 1 ? 1 : 2;
      const [from, to, frozen] = [this.channels.at(-1) ?? stemWidth, widths[stage], frozenStages > stage + 1];
      this.channels.push(to);
      this.strides.push((this.strides.at(-1) ?? 4) * stride);
      const first: BlockSettings = { from, to, stride, dilations: [1, dilation], frozen };
      const later: BlockSettings = { from: to, to, stride: 1, dilations: [dilation, dilation], frozen };
      return Array.from(
        { length: depth },
        (_, i) => new ResidualBlock(weights.at(naming.block(stage, i)), config, i === 0 ? first : later),
      );
    });
  }

  /** From [B, H, W, 3] to each stage's map. */
  forward(pixels: Tensor): Tensor[] {
    const { runtime } = pixels;
    return runtime.scope(() => {
      const maps: Tensor[] = [];
      let x: Tensor = runtime.scope(() =>
        maxPool2d(this.stem.forward(pixels, { activation: 'relu' }), { kernelSize: 3, stride: 2, padding: 1 }),
      );
      for (const blocks of this.stages) {
        for (const block of blocks) {
          const input = x;
          x = block.forward(input);
          // At 800×1333 a map of the first stage is 69 MB.
          if (input !== maps.at(-1)) input.dispose();
        }
        maps.push(x);
      }
      return maps;
    });
  }
}

function counts(
  config: ModelConfig,
  key: string,
  fallback: readonly number[],
  limits: { min?: number; max?: number },
): number[] {
  const values = config[key] ?? fallback;
  if (!Array.isArray(values) || values.length < 1 || values.length > 8)
    return refuse(key, values, 'a list of 1 to 8 numbers');
  return values.map((value) => count({ [key]: value }, key, Number.NaN, limits));
}

/** From transformers' config of a ResNet, or timm's. */
export function resnetConfig(config: ModelConfig): ResNetConfig {
  if (config.architecture !== undefined) {
    const [, layers] =
      /^resnet(\d+)$/.exec(String(config.architecture)) ??
      refuse('architecture', config.architecture, 'a plain ResNet');
    if (config.model_args) refuse('model_args', config.model_args, 'absent');
    return { ...resnetShape(Number(layers)), naming: 'torchvision' };
  }
  const { layer_type = 'bottleneck', hidden_act = 'relu', downsample_in_first_stage } = config;
  if (layer_type !== 'bottleneck' && layer_type !== 'basic')
    refuse('layer_type', layer_type, '"bottleneck" or "basic"');
  if (hidden_act !== 'relu') refuse('hidden_act', hidden_act, '"relu"');
  if (downsample_in_first_stage) refuse('downsample_in_first_stage', downsample_in_first_stage, 'false');
  const defaults = resnetShape(50);
  const depths = counts(config, 'depths', defaults.depths, { max: MAX_LAYERS });
  const widths = counts(config, 'hidden_sizes', defaults.widths, { min: 4 });
  if (widths.length !== depths.length) refuse('hidden_sizes', widths, `as long as depths, ${depths.length}`);
  return {
    naming: 'transformers',
    bottleneck: layer_type === 'bottleneck',
    stemWidth: count(config, 'embedding_size', defaults.stemWidth),
    inChannels: count(config, 'num_channels', 3),
    strideIn1x1: !!config.downsample_in_bottleneck,
    depths,
    widths,
  };
}

export interface ResNetInputs {
  /** [B, H, W, 3] */
  pixelValues: Tensor;
}

export interface ResNetOutputs {
  /** [B, H / 32, W / 32, C] */
  lastHiddenState: Tensor;
  /** [B, C] */
  poolerOutput: Tensor;
}

export class ResNetModel extends Model<ResNetInputs, ResNetOutputs> {
  readonly backbone: ResNet;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    this.backbone = new ResNet(weights, resnetConfig(config));
  }

  forward({ pixelValues }: ResNetInputs): ResNetOutputs {
    if (!pixelValues) throw new TypeError('ResNet takes { pixelValues }, a tensor [batch, height, width, channels].');
    return pixelValues.runtime.scope(() => {
      const lastHiddenState = this.backbone.forward(pixelValues).at(-1) as Tensor;
      return { lastHiddenState, poolerOutput: globalAvgPool2d(lastHiddenState) };
    });
  }
}

/** `logits` is [B, labels]. */
export class ResNetForImageClassification extends Model<ResNetInputs, { logits: Tensor }> {
  readonly resnet: ResNetModel;
  readonly labels: string[];
  private readonly classifier: Linear;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const timm = config.architecture !== undefined;
    this.resnet = new ResNetModel(timm ? weights : weights.at('resnet'), config);
    const names = config.label_names as Record<string, string> | undefined;
    this.labels = labelsOf(timm ? { id2label: names, num_labels: config.num_classes ?? 1000, ...config } : config);
    const width = this.resnet.backbone.channels.at(-1) as number;
    this.classifier = new Linear(weights.at(timm ? 'fc' : 'classifier.1'), width, this.labels.length);
  }

  forward(inputs: ResNetInputs): { logits: Tensor } {
    const { runtime } = this.classifier.weight;
    return runtime.scope(() => ({ logits: this.classifier.forward(this.resnet.forward(inputs).poolerOutput) }));
  }
}
