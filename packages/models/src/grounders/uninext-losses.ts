import { awaited, binaryCrossEntropyWithLogits, mul, type Pausing, sigmoid, sub, type Tensor } from '@deixis/runtime';
import type { Centred } from '../images/geometry.js';
import { boxLosses, type Pair } from './box-losses.js';
import type { Denoising } from './denoising.js';
import type { GroundingTargets } from './grounder.js';
import { FOCAL_ALPHA, focalCost, hungarianMatches, iouAt, type Match, simOtaMatches } from './matching.js';

/** Along the second dimension lie the decoder's layers, each with its noised queries first, then the encoder's cells. */
export interface UninextPredictions {
  /** [B, layers × queries + cells, 1] */
  logits: Tensor;
  /** [B, layers × queries + cells, 4] */
  boxes: Tensor;
  /** [B, layers × queries, 1] */
  iouLogits: Tensor;
  layers: number;
}

/** Predictions that are matched together, and whose losses are divided by the batch's count of their matches. */
interface PredictionSet {
  start: number;
  end: number;
  match(boxes: Float32Array, gold: Centred[], logits: Float32Array, sample: number): Match[];
  predictsIou?: boolean;
}

const FOCAL_WEIGHT = 2;

function predictionSets({ logits, iouLogits, layers }: UninextPredictions, denoising?: Denoising): PredictionSet[] {
  const decoded = iouLogits.shape[1];
  const sets: PredictionSet[] = [];
  for (let start = 0; start < decoded; start += decoded / layers) {
    const ordinary = start + (denoising?.count ?? 0);
    if (denoising) sets.push({ start, end: ordinary, match: (...[, , , sample]) => denoising.matches[sample] });
    sets.push({ start: ordinary, end: start + decoded / layers, match: simOtaMatches, predictsIou: true });
  }
  const match: PredictionSet['match'] = (boxes, gold, scores) =>
    hungarianMatches(boxes, gold, (cell) => FOCAL_WEIGHT * focalCost(scores[cell]));
  return [...sets, { start: decoded, end: logits.shape[1], match }];
}

/** All sets share one readback and one launch of each kernel; their matches reach the GPU as dense weights. */
export function* uninextLosses(
  predictions: UninextPredictions,
  targets: GroundingTargets,
  denoising?: Denoising,
): Pausing<Record<string, Tensor>> {
  const { logits, boxes, iouLogits } = predictions;
  const rt = logits.runtime;
  const [allLogits, allBoxes] = (yield* awaited(Promise.all([logits.read(), boxes.read()]))) as Float32Array[];

  const [labels, labelWeights] = [new Float32Array(logits.size), new Float32Array(logits.size)];
  const [overlaps, overlapWeights] = [new Float32Array(iouLogits.size), new Float32Array(iouLogits.size)];
  const gold = targets.map((sample) => sample.map(({ box }) => box));
  const pairs: Pair[] = [];
  for (const { start, end, match, predictsIou } of predictionSets(predictions, denoising)) {
    const spanOf = (sample: number): number[] => [start, end].map((place) => sample * logits.shape[1] + place);
    const matches = gold.map((wanted, sample) => {
      const [from, to] = spanOf(sample);
      return match(allBoxes.subarray(4 * from, 4 * to), wanted, allLogits.subarray(from, to), sample);
    });
    const weight = 1 / Math.max(1, matches.flat().length);
    for (const [sample, found] of matches.entries()) {
      const [from, to] = spanOf(sample);
      labelWeights.fill(FOCAL_WEIGHT * (1 - FOCAL_ALPHA) * weight, from, to);
      for (const [query, target] of found) {
        const [row, box] = [from + query, gold[sample][target]];
        pairs.push({ row, box, weight });
        labels[row] = 1;
        labelWeights[row] = FOCAL_WEIGHT * FOCAL_ALPHA * weight;
        if (!predictsIou) continue;
        const at = sample * iouLogits.shape[1] + start + query;
        overlaps[at] = iouAt(allBoxes, row, box);
        overlapWeights[at] = weight;
      }
    }
  }

  return rt.scope(() => {
    const right = rt.tensor(labels, logits.shape);
    const miss = sub(sigmoid(logits), right);
    return {
      focal: binaryCrossEntropyWithLogits(logits, right, {
        weight: mul(mul(miss, miss), rt.tensor(labelWeights, logits.shape)),
        reduction: 'sum',
      }),
      ...boxLosses(boxes, pairs),
      iou: binaryCrossEntropyWithLogits(iouLogits, rt.tensor(overlaps, iouLogits.shape), {
        weight: rt.tensor(overlapWeights, iouLogits.shape),
        reduction: 'sum',
      }),
    };
  });
}
