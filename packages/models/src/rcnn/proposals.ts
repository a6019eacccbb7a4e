import {
  abs,
  binaryCrossEntropyWithLogits,
  cat,
  decodeBoxes,
  detach,
  gatherRows,
  mul,
  nms,
  reshape,
  sub,
  sum,
  type Tensor,
  topk,
} from '@deixis/runtime';
import type { Corners } from '../images/geometry.js';
import { Conv2d } from '../layers/convolution.js';
import type { Weights } from '../weights/weights.js';
import { cornersAt, encodeBox, hasArea, type MatchRule, matchBoxes, sampleMatches, type Uniform } from './targets.js';

export interface AnchorSettings {
  strides: readonly number[];
  /** For each level, the square roots of its anchors' areas. */
  sizes: readonly (readonly number[])[];
  /** Height over width. */
  ratios: readonly number[];
}

/** What the network says of one level's anchors, which are ordered by y, x, size and ratio. */
export interface AnchorScores {
  height: number;
  width: number;
  /** [N, anchors] */
  logits: Tensor;
  /** [N, anchors, 4] */
  deltas: Tensor;
}

export interface ProposalOptions {
  /** Height and width: one pair, or [N, 2]. */
  clipTo: [number, number] | Tensor;
  perLevel: number;
  iouThreshold: number;
  count: number;
}

/** Best first. The places after `count` hold empty boxes. */
export interface Proposals {
  /** [N, places, 4] */
  boxes: Tensor;
  logits: Tensor;
  count: Tensor<'i32'>;
}

const ANCHOR_RULE = { high: 0.7, low: 0.3, keepBest: true };
const FOREGROUND_SHARE = 0.5;

/** The weighted sum of the absolute errors of rows of four deltas. */
export function deltaLoss(deltas: Tensor, targets: Float32Array, weights: Float32Array): Tensor {
  const { runtime } = deltas;
  const errors = abs(sub(reshape(deltas, [weights.length, 4]), runtime.tensor(targets, [weights.length, 4])));
  return sum(mul(errors, runtime.tensor(weights, [weights.length, 1])));
}

/** Ren et al.'s region proposal network, with Detectron2's anchors and names. */
export class RegionProposalNetwork {
  private readonly cells: Corners[][];
  private readonly conv: Conv2d;
  private readonly objectness: Conv2d;
  private readonly deltas: Conv2d;

  constructor(
    weights: Weights,
    channels: number,
    private readonly anchors: AnchorSettings,
  ) {
    this.cells = anchors.sizes.map((sizes) =>
      sizes.flatMap((size) =>
        anchors.ratios.map((ratio): Corners => {
          const [x, y] = [size / Math.sqrt(ratio) / 2, (size * Math.sqrt(ratio)) / 2];
          return [-x, -y, x, y];
        }),
      ),
    );
    const [head, perCell, std] = [weights.at('rpn_head'), this.cells[0].length, 0.01];
    this.conv = new Conv2d(head.at('conv'), channels, channels, 3, { padding: 1, std });
    this.objectness = new Conv2d(head.at('objectness_logits'), channels, perCell, 1, { std });
    this.deltas = new Conv2d(head.at('anchor_deltas'), channels, 4 * perCell, 1, { std });
  }

  forward(maps: readonly Tensor[]): AnchorScores[] {
    return maps.map((map) =>
      map.runtime.scope(() => {
        const [images, height, width] = map.shape;
        const hidden = this.conv.forward(map, { activation: 'relu' });
        const logits = reshape(this.objectness.forward(hidden), [images, -1]);
        return { height, width, logits, deltas: reshape(this.deltas.forward(hidden), [images, -1, 4]) };
      }),
    );
  }

  /** Decodes each level's best anchors, and suppresses overlaps within the level. No gradient passes. */
  propose(levels: readonly AnchorScores[], { clipTo, perLevel, iouThreshold, count }: ProposalOptions): Proposals {
    const { runtime } = levels[0].logits;
    return runtime.scope(() => {
      const best = levels.map(({ width, logits, deltas }, at) => {
        const { values, indices } = topk(detach(logits), Math.min(perLevel, logits.shape[1]));
        const grid = { width, stride: this.anchors.strides[at], cells: this.cells[at] };
        return { logits: values, boxes: decodeBoxes(detach(deltas), grid, { indices, clipTo }) };
      });
      const [boxes, logits] = (['boxes', 'logits'] as const).map((part) =>
        cat(
          best.map((level) => level[part]),
          { dim: 1 },
        ),
      );
      const groups = runtime.tensor(
        Int32Array.from(best.flatMap((level, at) => Array(level.logits.shape[1]).fill(at))),
      );
      const kept = nms(boxes, logits, { iouThreshold, groups, minSize: 0, maxOutputs: Math.min(count, groups.size) });
      return { boxes: gatherRows(boxes, kept.indices), logits: gatherRows(logits, kept.indices), count: kept.count };
    });
  }

  /** Objectness over `samples` anchors of each image, and the deltas of the foreground among them. */
  losses(
    levels: readonly AnchorScores[],
    gold: readonly (readonly Corners[])[],
    { samples, uniform, rule = ANCHOR_RULE }: { samples: number; uniform: Uniform; rule?: MatchRule },
  ): { objectness: Tensor; anchorDeltas: Tensor } {
    const { runtime } = levels[0].logits;
    const anchors = this.anchorBoxes(levels);
    const places = gold.length * samples;
    const chosen = new Int32Array(places).fill(-1);
    const [counted, foreground, deltas] = [places, places, 4 * places].map((size) => new Float32Array(size));
    for (const [image, all] of gold.entries()) {
      const boxes = all.filter(hasArea);
      const matches = matchBoxes(anchors, boxes, rule);
      for (const [rank, anchor] of sampleMatches(matches, samples, FOREGROUND_SHARE, uniform).entries()) {
        const place = image * samples + rank;
        [chosen[place], counted[place]] = [anchor, 1 / places];
        if (matches[anchor] < 0) continue;
        foreground[place] = 1;
        deltas.set(encodeBox(cornersAt(anchors, anchor), boxes[matches[anchor]]), 4 * place);
      }
    }
    return runtime.scope(() => {
      const shape = [gold.length, samples];
      const indices = runtime.tensor(chosen, shape);
      const sampled = (part: 'logits' | 'deltas'): Tensor => {
        const parts = levels.map((level) => level[part]);
        return gatherRows(cat(parts, { dim: 1 }), indices);
      };
      const [targets, weight] = [foreground, counted].map((values) => runtime.tensor(values, shape));
      const shares = foreground.map((flag) => flag / places);
      return {
        objectness: binaryCrossEntropyWithLogits(sampled('logits'), targets, { weight, reduction: 'sum' }),
        anchorDeltas: deltaLoss(sampled('deltas'), deltas, shares),
      };
    });
  }

  private anchorBoxes(levels: readonly AnchorScores[]): Float64Array {
    const boxes = new Float64Array(4 * levels.reduce((total, { logits }) => total + logits.shape[1], 0));
    let next = 0;
    for (const [level, { height, width }] of levels.entries()) {
      const [stride, offsets] = [this.anchors.strides[level], this.cells[level].flat()];
      for (let y = 0; y < height; y++) {
        for (let x = 0; x < width; x++) {
          for (let i = 0; i < offsets.length; i++) boxes[next++] = offsets[i] + stride * (i % 2 ? y : x);
        }
      }
    }
    return boxes;
  }
}
