import { iou } from '@deixis/models';
import type { Box } from '../conversation.js';
import { THRESHOLDS } from '../simmc/metrics.js';

export interface ScoredBox {
  box: Box;
  score: number;
}

/** One turn: the boxes that it means, and those that a system found. */
export interface GroundingOutcome {
  gold: readonly Box[];
  predicted: readonly ScoredBox[];
}

export interface GroundingScores {
  /** Pascal VOC's, over all predictions. */
  ap: number;
  /** From counts summed over the turns. */
  objectF1: number;
  precision: number;
  recall: number;
  /** The mean of each turn's F1. */
  meanF1: number;
}

const MIN_IOU = 0.5;

const ratio = (part: number, whole: number): number => (whole ? part / whole : 0);
const bestFirst = (a: { score: number }, b: { score: number }): number => b.score - a.score;
/** Pascal VOC counts both end pixels of a side. */
const inclusive = ([x, y, width, height]: Box): Box => [x, y, width + 1, height + 1];

function closest(box: Box, gold: readonly Box[]): { index: number; overlap: number } {
  const overlaps = gold.map((other) => iou(box, other));
  const overlap = overlaps.reduce((most, value) => Math.max(most, value), 0);
  return { index: overlaps.indexOf(overlap), overlap };
}

/** The area under the precision envelope, as in VOC 2010 and later. A second box on one object is wrong. */
export function vocAveragePrecision(outcomes: readonly GroundingOutcome[]): number {
  const ranked = outcomes
    .flatMap(({ gold, predicted }) => {
      const objects = gold.map(inclusive);
      const claimed = new Set<number>();
      return predicted.toSorted(bestFirst).map(({ box, score }) => {
        const { index, overlap } = closest(inclusive(box), objects);
        const correct = overlap > MIN_IOU && !claimed.has(index);
        if (correct) claimed.add(index);
        return { score, correct };
      });
    })
    .sort(bestFirst);

  let found = ranked.filter(({ correct }) => correct).length;
  let [envelope, area] = [0, 0];
  for (let rank = ranked.length; rank > 0; rank--) {
    if (!ranked[rank - 1].correct) continue;
    envelope = Math.max(envelope, found-- / rank);
    area += envelope;
  }
  return ratio(
    area,
    outcomes.reduce((total, { gold }) => total + gold.length, 0),
  );
}

/** Best score first, each prediction takes the closest gold box that is still free. */
function countCorrect({ gold, predicted }: GroundingOutcome): number {
  const free = [...gold];
  for (const { box } of predicted.toSorted(bestFirst)) {
    const { index, overlap } = closest(box, free);
    if (overlap >= MIN_IOU) free.splice(index, 1);
  }
  return gold.length - free.length;
}

function f1Scores(outcomes: readonly GroundingOutcome[], threshold: number): Omit<GroundingScores, 'ap'> {
  let [correct, golds, predictions, f1Sum] = [0, 0, 0, 0];
  for (const { gold, predicted } of outcomes) {
    const kept = predicted.filter(({ score }) => score >= threshold);
    const hits = countCorrect({ gold, predicted: kept });
    correct += hits;
    golds += gold.length;
    predictions += kept.length;
    f1Sum += gold.length + kept.length === 0 ? 1 : (2 * hits) / (gold.length + kept.length);
  }
  return {
    objectF1: ratio(2 * correct, golds + predictions),
    precision: ratio(correct, predictions),
    recall: ratio(correct, golds),
    meanF1: ratio(f1Sum, outcomes.length),
  };
}

/** The second paper's three metrics, at IoU 0.5. The F1s count the predictions that score at least `threshold`. */
export function groundingScores(outcomes: readonly GroundingOutcome[], { threshold = 0.5 } = {}): GroundingScores {
  return { ap: vocAveragePrecision(outcomes), ...f1Scores(outcomes, threshold) };
}

/** The multiple of 0.05 with the best Object-F1. */
export function bestThreshold(outcomes: readonly GroundingOutcome[]): number {
  const f1s = THRESHOLDS.map((threshold) => f1Scores(outcomes, threshold).objectF1);
  return THRESHOLDS[f1s.indexOf(Math.max(...f1s))];
}
