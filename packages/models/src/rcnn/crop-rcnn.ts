import {
  add,
  argmax,
  avgPool2d,
  cat,
  mul,
  narrow,
  reshape,
  roiAlign,
  sigmoid,
  softmax,
  type Tensor,
} from '@deixis/runtime';
import { labelsOf, type ModelConfig, refuse } from '../architectures/config.js';
import { Model } from '../architectures/model.js';
import { ResNet } from '../architectures/resnet.js';
import { IMAGENET, type PreparedImage, type Preprocessing } from '../images/preprocess.js';
import { Conv2d } from '../layers/convolution.js';
import type { Weights } from '../weights/weights.js';
import type { Detections } from './box-head.js';
import { CropClassifier } from './crop-classifier.js';
import type { RegionInputs, RegionOutputs } from './faster-rcnn.js';
import { type AnchorScores, type Proposals, RegionProposalNetwork } from './proposals.js';
import { settingsOf } from './settings.js';

const DEFAULTS = {
  /** Covers the meaning of every measure in `CropClassifier`. */
  version: 1,
  stem_width: 64,
  depths: [2, 2, 2],
  widths: [64, 128, 256],
  crop_size: 96,
  traits: 1,
  proposal_channels: 96,
  /** In the halved picture. */
  anchor_sizes: [24, 48, 96, 192],
  aspect_ratios: [0.5, 1.2, 2.8],
  score_threshold: 0.5,
  detection_iou: 0.3,
  detections: 64,
  shortest_edge: 800,
  longest_edge: 1600,
};

/** Bounds the memory of the backbone's activations. */
const CROPS_AT_ONCE = 64;
const CANDIDATES = 1000;
/** Few anchors hold an object. Left to learn that, the first steps would silence the features that show one. */
const PRIOR_LOGIT = -3;
/** Boxes are proposed on a picture this many times smaller than the one that crops are cut from. */
const SHRINK = 2;

/**
 * A small detector in the manner of the first R-CNN. RoIAlign cuts each box out of the picture itself, so its label
 * depends on neither its size nor its surroundings, and can be learnt from crops. The same ResNet feeds the proposals.
 */
export class CropRCNN extends Model<RegionInputs, RegionOutputs> {
  readonly labels: string[];
  readonly threshold: number;
  readonly featureSize: number;
  readonly preprocessing: Preprocessing;
  /** The shorter side of the picture on which boxes are proposed. */
  readonly proposalEdge: number;
  readonly classifier: CropClassifier;
  readonly proposer: RegionProposalNetwork;
  private readonly settings: typeof DEFAULTS;
  private readonly resnet: ResNet;
  private readonly neck: Conv2d;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const settings = settingsOf(config, DEFAULTS);
    const { version, depths, widths, proposal_channels: channels } = settings;
    if (version !== DEFAULTS.version) refuse('version', version, `${DEFAULTS.version}, the one that this Deixis reads`);
    if (widths.length !== depths.length) refuse('widths', widths, `a list of ${depths.length} widths`);
    this.settings = settings;
    this.labels = labelsOf(config);
    this.threshold = settings.score_threshold;
    this.proposalEdge = settings.shortest_edge / SHRINK;
    this.preprocessing = {
      resize: { shortestEdge: settings.shortest_edge, longestEdge: settings.longest_edge, rule: 'detectron2' },
      ...IMAGENET,
      padTo: SHRINK,
    };

    const shape = { bottleneck: false, stemWidth: settings.stem_width, depths, widths };
    this.resnet = new ResNet(weights.at('backbone'), { ...shape, naming: 'torchvision' });
    this.classifier = new CropClassifier(weights.at('classifier'), widths, this.labels.length, settings.traits);
    this.featureSize = this.classifier.featureSize;
    this.neck = new Conv2d(weights.at('proposer.neck'), widths[widths.length - 1], channels, 1);
    this.proposer = new RegionProposalNetwork(weights.at('proposer'), channels, {
      strides: this.resnet.strides.slice(-1),
      sizes: [settings.anchor_sizes],
      ratios: settings.aspect_ratios,
    });
  }

  forward({ pixelValues, boxes }: RegionInputs): RegionOutputs {
    const { runtime } = pixelValues;
    const [images, count] = boxes.shape;
    if (images !== 1) throw new RangeError(`CropRCNN takes one picture at a time, not ${images}.`);
    return runtime.scope(() => {
      const parts = Array.from({ length: Math.max(1, Math.ceil(count / CROPS_AT_ONCE)) }, (_, part) =>
        runtime.scope(() => {
          const start = part * CROPS_AT_ONCE;
          return this.measure(this.crops(pixelValues, narrow(boxes, 1, start, Math.min(CROPS_AT_ONCE, count - start))));
        }),
      );
      const { roiFeatures, logits } = this.classifier.forward(cat(parts));
      return { roiFeatures, probabilities: softmax(logits) };
    });
  }

  /** Finds one image's objects, with no readback. A score says that the box holds an object, whatever its label. */
  detect({ pixelValues, size }: PreparedImage): Detections {
    return pixelValues.runtime.scope(() => {
      const map = this.proposalMap(avgPool2d(pixelValues, { kernelSize: SHRINK }));
      const proposals = this.propose(map, [size.height / SHRINK, size.width / SHRINK]);
      const boxes = mul(proposals.boxes, SHRINK);
      return {
        boxes: reshape(boxes, [-1, 4]),
        scores: reshape(sigmoid(proposals.logits), [-1]),
        classes: argmax(this.forward({ pixelValues, boxes }).probabilities),
        count: proposals.count,
      };
    });
  }

  /** [K, side, side, 3] */
  crops(pixelValues: Tensor, boxes: Tensor): Tensor {
    return roiAlign(pixelValues, boxes, { outputSize: this.settings.crop_size, spatialScale: 1, aligned: true });
  }

  /** What the classifier reads of each crop. The backbone is frozen, so training computes this once. */
  measure(crops: Tensor): Tensor {
    return crops.runtime.scope(() => this.classifier.measure(crops, this.resnet.forward(crops)));
  }

  /** Likewise, what the proposer reads of pictures at the scale of `proposalEdge`. */
  proposalMap(pixelValues: Tensor): Tensor {
    return pixelValues.runtime.scope(() => this.resnet.forward(pixelValues).at(-1) as Tensor);
  }

  scoreAnchors(map: Tensor): AnchorScores[] {
    return map.runtime.scope(() => {
      const [level] = this.proposer.forward([this.neck.forward(map, { activation: 'relu' })]);
      return [{ ...level, logits: add(level.logits, PRIOR_LOGIT) }];
    });
  }

  propose(map: Tensor, clipTo: [number, number]): Proposals {
    const { detection_iou: iouThreshold, detections: count } = this.settings;
    const options = { clipTo, perLevel: CANDIDATES, iouThreshold, count };
    return map.runtime.scope(() => this.proposer.propose(this.scoreAnchors(map), options));
  }
}
