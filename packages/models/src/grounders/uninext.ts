import {
  cast,
  cat,
  detach,
  div,
  expand,
  gatherRows,
  matmul,
  mul,
  narrow,
  normalize,
  type Pausing,
  sigmoid,
  sqrt,
  squeeze,
  sum,
  type Tensor,
  topk,
  unsqueeze,
} from '@deixis/runtime';
import { BertModel } from '../architectures/bert.js';
import { count, fraction, type ModelConfig, refuse } from '../architectures/config.js';
import { IMAGENET } from '../images/preprocess.js';
import type { ForwardOptions } from '../layers/basic.js';
import type { GrounderOutputs } from '../pipelines/detectors.js';
import type { Weights } from '../weights/weights.js';
import { type Denoising, groupBarriers, makeDenoising } from './denoising.js';
import { EarlyFusion } from './fusion.js';
import {
  checkBatch,
  type GrounderPreprocessing,
  type GroundingInputs,
  type GroundingTargets,
  type GroundingText,
  type ImageBatch,
  type LossOptions,
  Resizer,
  TrainableGrounder,
} from './grounder.js';
import { grounderSettings } from './settings.js';
import { type DecoderContext, type Queries, UninextDecoder } from './uninext-decoder.js';
import { UninextEncoder, type UninextFeatures, type UninextSettings } from './uninext-encoder.js';
import { uninextLosses } from './uninext-losses.js';

const PUBLISHED = { queries: 900, dropout: 0, depths: [3, 4, 6, 3], text: { model_type: 'bert' } };

interface Encoded {
  context: DecoderContext;
  queries: Queries;
  /** Of every cell. */
  logits: Tensor;
  boxLogits: Tensor;
  /** [B, T, H'] before fusion, and the [B, 1, T] that averages it. */
  words: Tensor;
  averaging: Tensor;
}

function uninextSettings(config: ModelConfig): UninextSettings {
  const shared = grounderSettings(config, PUBLISHED);
  const groups = count(config, 'num_groups', 32);
  if (shared.hiddenSize % groups !== 0) refuse('num_groups', groups, 'a divisor of the hidden size');
  return {
    ...shared,
    groups,
    levels: count(config, 'num_feature_levels', 4, { min: 2, max: shared.backbone.depths.length + 1 }),
    points: count(config, 'num_points', 4),
    proposalSize: fraction(config, 'proposal_size', 0.05),
  };
}

/** UNINEXT (Yan et al., 2023) for referring expressions, giving every box that fits and not only the best. */
export class Uninext extends TrainableGrounder<UninextFeatures> {
  readonly iouThreshold = 0.7;
  readonly preprocessing: GrounderPreprocessing;
  readonly maxTokens: number;
  readonly maxTrainingTokens: number;
  private readonly textEncoder: BertModel;
  private readonly fusion: EarlyFusion;
  private readonly encoder: UninextEncoder;
  private readonly queryContents: Tensor;
  private readonly decoder: UninextDecoder;
  private readonly resizer: Resizer;
  private readonly noisedBoxes: number;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const settings = uninextSettings(config);
    const { hiddenSize: imageWidth, heads, shortestEdge, longestEdge } = settings;
    const detr = weights.at('detr.detr');
    this.textEncoder = new BertModel(weights.at('text_encoder.body.model'), settings.text, { pooler: false });
    const textWidth = this.textEncoder.layerConfig.hiddenSize;
    const [innerWidth, dropout] = [count(config, 'fusion_size', 2048), fraction(config, 'fusion_dropout', 0.1)];
    if (innerWidth % heads !== 0) refuse('fusion_size', innerWidth, `a multiple of the ${heads} heads`);
    const fusion = { imageWidth, textWidth, innerWidth, heads, dropout };
    this.fusion = new EarlyFusion(detr.at('transformer.encoder.vl_layers.0.b_attn'), fusion);
    this.encoder = new UninextEncoder(detr, settings);
    this.queryContents = detr.get('transformer.tgt_embed.weight', [settings.queries, imageWidth], { std: 1 });
    this.decoder = new UninextDecoder(detr, settings, textWidth);
    this.resizer = new Resizer(weights.at('detr.resizer'), textWidth, imageWidth, dropout);
    this.noisedBoxes = count(config, 'num_denoising', 100, { min: 0 });

    this.preprocessing = { ...IMAGENET, resize: { shortestEdge, longestEdge, rule: 'detectron2' } };
    this.maxTokens = Math.min(settings.maxTextLength, this.textEncoder.embeddings.maxLength);
    this.maxTrainingTokens = this.maxTokens;
  }

  override normalizeText(text: string): string {
    return text
      .toLowerCase()
      .replace(/[.,'!?"()*#:;]/g, '')
      .replace(/[-/]/g, ' ');
  }

  encodeImage(images: ImageBatch): UninextFeatures {
    return this.encoder.features(images);
  }

  ground(features: UninextFeatures, text: GroundingText, options: ForwardOptions = {}): GrounderOutputs {
    return features.cells.runtime.scope(() => {
      const { queries, context } = this.encode(features, text, options);
      const [{ logits, iouLogits, boxes }] = this.decoder.forward(queries, context, false);
      return { boxes, scores: squeeze(sqrt(mul(sigmoid(logits), sigmoid(iouLogits))), 2) };
    });
  }

  *losses(
    inputs: GroundingInputs,
    targets: GroundingTargets,
    { training, uniform = Math.random }: LossOptions = {},
  ): Pausing<Record<string, Tensor>> {
    checkBatch(inputs, targets);
    const denoising = makeDenoising(targets, this.noisedBoxes, uniform);
    const predictions = inputs.pixelValues.runtime.scope(() => {
      const encoded = this.encode(this.encodeImage(inputs), inputs, { training });
      const queries = denoising ? this.withNoisedQueries(encoded, denoising) : encoded.queries;
      const layers = this.decoder.forward(queries, encoded.context, true);
      const joined = (key: keyof (typeof layers)[0], ...cells: Tensor[]): Tensor =>
        cat([...layers.map((layer) => layer[key]), ...cells], { dim: 1 });
      return {
        logits: joined('logits', encoded.logits),
        boxes: joined('boxes', sigmoid(encoded.boxLogits)),
        iouLogits: joined('iouLogits'),
        layers: layers.length,
      };
    });
    return yield* uninextLosses(predictions, targets, denoising);
  }

  /** Fuses picture and text, and starts a query from each of the best cells' boxes. */
  private encode(features: UninextFeatures, text: GroundingText, { training }: ForwardOptions): Encoded {
    const { inputIds, attentionMask } = text;
    const words = this.textEncoder.forward({ inputIds, attentionMask }, { training }).lastHiddenState;
    const mask = cast(attentionMask, 'f32');
    const averaging = unsqueeze(div(mask, sum(mask, { dim: 1, keepdim: true })), 1);
    const fused = this.fusion.forward(features.cells, words, mask, { training });
    const { memory, logits, boxLogits } = this.encoder.forward(fused.image, features, { training });

    // A tiny picture may have fewer cells than there are queries.
    const [batch, cells] = memory.shape;
    const kept = Math.min(cells, this.queryContents.shape[0]);
    const best = topk(squeeze(detach(logits), 2), kept).indices;
    const contents = expand(narrow(this.queryContents, 0, 0, kept), [batch, -1, -1]);
    const { levels, sampling } = features;
    const sentence = normalize(matmul(averaging, fused.text));
    return {
      context: { memory, levels, sentence, shapes: sampling.shapes, mask: sampling.mask, training },
      queries: { contents, boxLogits: gatherRows(boxLogits, best) },
      ...{ logits, boxLogits, words, averaging },
    };
  }

  private withNoisedQueries({ queries, words, averaging, context }: Encoded, denoising: Denoising): Queries {
    const rt = words.runtime;
    const shape = [words.shape[0], denoising.count];
    const total = denoising.count + queries.contents.shape[1];
    const content = this.resizer.forward(matmul(averaging, words), context);
    return {
      contents: cat([mul(content, rt.tensor(denoising.filled, [...shape, 1])), queries.contents], { dim: 1 }),
      boxLogits: cat([rt.tensor(denoising.boxLogits, [...shape, 4]), queries.boxLogits], { dim: 1 }),
      barriers: rt.tensor(groupBarriers(denoising, total), [total, total]),
    };
  }
}
