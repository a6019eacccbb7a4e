import {
  crossEntropy,
  decodeBoxes,
  gatherRows,
  narrow,
  nms,
  permute,
  reshape,
  roiAlign,
  softmax,
  type Tensor,
} from '@deixis/runtime';
import type { Corners } from '../images/geometry.js';
import { Linear } from '../layers/basic.js';
import type { Weights } from '../weights/weights.js';
import { deltaLoss } from './proposals.js';
import { cornersAt, encodeBox, hasArea, matchBoxes, sampleMatches, type Uniform } from './targets.js';

/** A gold object: its corners in the pixels that the model sees, and the number of its class. */
export interface GoldObject {
  box: Corners;
  label: number;
}

export interface BoxHeadSettings {
  strides: readonly number[];
  channels: number;
  resolution: number;
  /** The side of a box that is pooled from the level of stride 16. */
  canonicalSize: number;
  width: number;
  classes: number;
}

export interface DetectionOptions {
  clipTo: [number, number];
  iouThreshold: number;
  count: number;
}

/** Best first; the places after `count` are padding. */
export interface Detections {
  boxes: Tensor;
  scores: Tensor;
  classes: Tensor<'i32'>;
  count: Tensor<'i32'>;
}

const DELTA_WEIGHTS: [number, number, number, number] = [10, 10, 5, 5];
const REGION_RULE = { high: 0.5, low: 0.5 };
const FOREGROUND_SHARE = 0.25;
const UNUSED = -100;

/** Fast R-CNN's head, under Detectron2's names. The background is the last class. */
export class BoxHead {
  private readonly fc1: Linear;
  private readonly fc2: Linear;
  private readonly classScores: Linear;
  private readonly deltas: Linear;

  constructor(
    weights: Weights,
    private readonly settings: BoxHeadSettings,
  ) {
    const { channels, resolution, width, classes } = settings;
    const pooled = channels * resolution ** 2;
    this.fc1 = new Linear(weights.at('box_head.fc1'), pooled, width, { std: pooled ** -0.5 });
    this.fc2 = new Linear(weights.at('box_head.fc2'), width, width, { std: width ** -0.5 });
    this.classScores = new Linear(weights.at('box_predictor.cls_score'), width, classes + 1, { std: 0.01 });
    this.deltas = new Linear(weights.at('box_predictor.bbox_pred'), width, 4 * classes, { std: 0.001 });
  }

  /** For boxes [N, K, 4], their RoI features [N·K, width] and logits [N·K, classes + 1]. */
  forward(maps: readonly Tensor[], boxes: Tensor): { roiFeatures: Tensor; logits: Tensor } {
    const { strides, channels, resolution, canonicalSize } = this.settings;
    return boxes.runtime.scope(() => {
      const spatialScale = strides.map((stride) => 1 / stride);
      const pooling = { outputSize: resolution, spatialScale, aligned: true, canonicalSize };
      const pooled = roiAlign(maps.slice(0, strides.length), boxes, pooling);
      // The checkpoint's fc1 reads the map channel by channel.
      const flat = reshape(permute(pooled, [0, 3, 1, 2]), [pooled.shape[0], channels * resolution ** 2]);
      const roiFeatures = this.fc2.forward(this.fc1.forward(flat, { activation: 'relu' }), { activation: 'relu' });
      return { roiFeatures, logits: this.classScores.forward(roiFeatures) };
    });
  }

  /** Refines one image's proposals [1, K, 4] for every class, and suppresses overlaps within a class. */
  detect(maps: readonly Tensor[], proposals: Tensor, { clipTo, iouThreshold, count }: DetectionOptions): Detections {
    const { runtime } = proposals;
    const { classes } = this.settings;
    return runtime.scope(() => {
      const { roiFeatures, logits } = this.forward(maps, proposals);
      const scores = reshape(narrow(softmax(logits), 1, 0, classes), [-1]);
      const decoding = { weights: DELTA_WEIGHTS, clipTo };
      const refined = decodeBoxes(this.deltas.forward(roiFeatures), reshape(proposals, [-1, 4]), decoding);
      const boxes = reshape(refined, [-1, 4]);
      const groups = runtime.tensor(new Int32Array(scores.size).map((_, at) => at % classes));
      // The padding among the proposals stays empty, so `minSize` drops it.
      const kept = nms(boxes, scores, { iouThreshold, groups, minSize: 0, maxOutputs: Math.min(count, scores.size) });
      return {
        boxes: gatherRows(boxes, kept.indices),
        scores: gatherRows(scores, kept.indices),
        classes: gatherRows(groups, kept.indices),
        count: kept.count,
      };
    });
  }

  /** The classes of `samples` regions of each image, drawn from its proposals and gold boxes, and the foreground's deltas. */
  losses(
    maps: readonly Tensor[],
    proposals: readonly ArrayLike<number>[],
    gold: readonly (readonly GoldObject[])[],
    { samples, uniform }: { samples: number; uniform: Uniform },
  ): { classes: Tensor; boxDeltas: Tensor } {
    const { runtime } = maps[0];
    const { classes } = this.settings;
    const places = gold.length * samples;
    const [labels, deltaRows] = [UNUSED, -1].map((none) => new Int32Array(places).fill(none));
    const [regions, deltas] = [new Float32Array(4 * places), new Float32Array(4 * places)];
    let drawn = 0;
    for (const [image, all] of gold.entries()) {
      const objects = all.filter(({ box }) => hasArea(box));
      const boxes = objects.map(({ box }) => box);
      const candidates = [...Array.from(proposals[image]), ...boxes.flat()];
      const matches = matchBoxes(candidates, boxes, REGION_RULE);
      for (const [rank, candidate] of sampleMatches(matches, samples, FOREGROUND_SHARE, uniform).entries()) {
        const [place, region] = [image * samples + rank, cornersAt(candidates, candidate)];
        const object: GoldObject | undefined = objects[matches[candidate]];
        regions.set(region, 4 * place);
        labels[place] = object?.label ?? classes;
        drawn++;
        if (!object) continue;
        deltaRows[place] = place * classes + object.label;
        deltas.set(encodeBox(region, object.box, DELTA_WEIGHTS), 4 * place);
      }
    }
    return runtime.scope(() => {
      const { roiFeatures, logits } = this.forward(maps, runtime.tensor(regions, [gold.length, samples, 4]));
      const own = gatherRows(reshape(this.deltas.forward(roiFeatures), [-1, 4]), runtime.tensor(deltaRows));
      return {
        classes: crossEntropy(logits, runtime.tensor(labels), { ignoreIndex: UNUSED }),
        boxDeltas: deltaLoss(own, deltas, new Float32Array(places).fill(1 / drawn)),
      };
    });
  }
}
