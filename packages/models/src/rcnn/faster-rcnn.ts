import { awaited, narrow, type Pausing, softmax, type Tensor } from '@deixis/runtime';
import { labelsOf, type ModelConfig, refuse } from '../architectures/config.js';
import { Model } from '../architectures/model.js';
import { ResNet } from '../architectures/resnet.js';
import type { PreparedImage, Preprocessing } from '../images/preprocess.js';
import type { Weights } from '../weights/weights.js';
import { BoxHead, type Detections, type GoldObject } from './box-head.js';
import { RegionProposalNetwork } from './proposals.js';
import { FeaturePyramid } from './pyramid.js';
import { settingsOf } from './settings.js';
import type { Uniform } from './targets.js';

/** The detector of Chiyah-Garcia et al.: Detectron2's R50-FPN with a box head 2,048 wide. */
const PAPER = {
  bottleneck: true,
  stem_width: 64,
  depths: [3, 4, 6, 3],
  widths: [256, 512, 1024, 2048],
  stride_in_1x1: true,
  pyramid_channels: 256,
  /** One for each level, of which there is one more than stages. */
  anchor_sizes: [32, 64, 128, 256, 512],
  aspect_ratios: [0.5, 1, 2],
  proposal_iou: 0.7,
  proposals_per_level: 1000,
  proposals: 141,
  training_proposals_per_level: 2000,
  training_proposals: 1000,
  anchor_samples: 256,
  region_samples: 512,
  pooler_resolution: 7,
  canonical_size: 224,
  head_width: 2048,
  score_threshold: 0.2,
  detection_iou: 0.8,
  detections: 141,
  shortest_edge: 800,
  longest_edge: 1333,
  /** Blue, green, red. */
  pixel_mean: [103.53, 116.28, 123.675],
  pixel_std: [1, 1, 1],
};

export interface RegionInputs {
  /** [N, H, W, 3] */
  pixelValues: Tensor;
  /** [N, K, 4]: corners, in those pixels. */
  boxes: Tensor;
}

export interface RegionOutputs {
  /** [N·K, featureSize] */
  roiFeatures: Tensor;
  /** [N·K, labels] */
  probabilities: Tensor;
}

export interface DetectionBatch {
  pixelValues: Tensor;
  /** Each image's size before padding, and its gold objects. */
  images: readonly { width: number; height: number; objects: readonly GoldObject[] }[];
}

export type DetectionLosses = Record<'objectness' | 'anchorDeltas' | 'classes' | 'boxDeltas', Tensor>;

/** Faster R-CNN with a feature pyramid, under Detectron2's conventions and names. It has no mask branch. */
export class FasterRCNN extends Model<RegionInputs, RegionOutputs> {
  readonly labels: string[];
  readonly threshold: number;
  readonly featureSize: number;
  readonly preprocessing: Preprocessing;
  private readonly settings: typeof PAPER;
  private readonly resnet: ResNet;
  private readonly pyramid: FeaturePyramid;
  private readonly proposer: RegionProposalNetwork;
  private readonly head: BoxHead;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const settings = settingsOf(config, PAPER);
    const { depths, widths, anchor_sizes: sizes, pyramid_channels: channels } = settings;
    if (sizes.length !== depths.length + 1) refuse('anchor_sizes', sizes, `a list of ${depths.length + 1} sizes`);
    if (widths.length !== depths.length) refuse('widths', widths, `a list of ${depths.length} widths`);
    this.settings = settings;
    this.labels = labelsOf(config);
    this.threshold = settings.score_threshold;
    this.featureSize = settings.head_width;

    this.resnet = new ResNet(weights.at('backbone.bottom_up'), {
      bottleneck: settings.bottleneck,
      stemWidth: settings.stem_width,
      depths,
      widths,
      naming: 'detectron2',
      strideIn1x1: settings.stride_in_1x1,
    });
    this.pyramid = new FeaturePyramid(weights.at('backbone'), this.resnet, channels);
    this.proposer = new RegionProposalNetwork(weights.at('proposal_generator'), channels, {
      strides: this.pyramid.strides,
      sizes: sizes.map((size) => [size]),
      ratios: settings.aspect_ratios,
    });
    this.head = new BoxHead(weights.at('roi_heads'), {
      strides: this.resnet.strides,
      channels,
      resolution: settings.pooler_resolution,
      canonicalSize: settings.canonical_size,
      width: settings.head_width,
      classes: this.labels.length,
    });
    this.preprocessing = {
      resize: { shortestEdge: settings.shortest_edge, longestEdge: settings.longest_edge, rule: 'detectron2' },
      mean: settings.pixel_mean,
      std: settings.pixel_std,
      bgr: true,
      padTo: this.resnet.strides.at(-1),
    };
  }

  /** Given boxes stand in for the proposals, and are neither refined nor suppressed. */
  forward({ pixelValues, boxes }: RegionInputs): RegionOutputs {
    return pixelValues.runtime.scope(() => {
      const { roiFeatures, logits } = this.head.forward(this.maps(pixelValues), boxes);
      return { roiFeatures, probabilities: narrow(softmax(logits), 1, 0, this.labels.length) };
    });
  }

  /** Finds one image's objects, with no readback. The caller applies a threshold, which may be below the model's. */
  detect({ pixelValues, size }: PreparedImage): Detections {
    const { settings } = this;
    const clipTo: [number, number] = [size.height, size.width];
    return pixelValues.runtime.scope(() => {
      const maps = this.maps(pixelValues);
      const { boxes } = this.proposer.propose(this.proposer.forward(maps), {
        clipTo,
        perLevel: settings.proposals_per_level,
        iouThreshold: settings.proposal_iou,
        count: settings.proposals,
      });
      return this.head.detect(maps, boxes, {
        clipTo,
        iouThreshold: settings.detection_iou,
        count: settings.detections,
      });
    });
  }

  /** The four losses, for `valueAndGradAsync`. It pauses once, to sample from the proposals. */
  *losses({ pixelValues, images }: DetectionBatch, uniform: Uniform): Pausing<DetectionLosses> {
    const { settings } = this;
    const maps = this.maps(pixelValues);
    const levels = this.proposer.forward(maps);
    const sizes = images.flatMap(({ height, width }) => [height, width]);
    const proposed = this.proposer.propose(levels, {
      clipTo: pixelValues.runtime.tensor(sizes, [images.length, 2]),
      perLevel: settings.training_proposals_per_level,
      iouThreshold: settings.proposal_iou,
      count: settings.training_proposals,
    });
    const [boxes, counts] = yield* awaited(Promise.all([proposed.boxes.read(), proposed.count.read()]));
    const stride = boxes.length / images.length;
    const proposals = images.map((_, at) => boxes.subarray(at * stride, at * stride + 4 * counts[at]));
    const gold = images.map(({ objects }) => objects);
    const goldBoxes = gold.map((objects) => objects.map(({ box }) => box));
    return {
      ...this.proposer.losses(levels, goldBoxes, { samples: settings.anchor_samples, uniform }),
      ...this.head.losses(maps, proposals, gold, { samples: settings.region_samples, uniform }),
    };
  }

  private maps(pixelValues: Tensor): Tensor[] {
    return pixelValues.runtime.scope(() => this.pyramid.forward(this.resnet.forward(pixelValues)));
  }
}
