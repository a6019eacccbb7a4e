import type { Corners } from '../images/geometry.js';

/** Gives numbers from 0 to below 1. */
export type Uniform = () => number;

export const BACKGROUND = -1;
const IGNORED = -2;
/** Anchors that overlap a box equally may differ by rounding. */
const TIE = 1e-9;

export interface MatchRule {
  /** The IoU from which a candidate is foreground, and that below which it is background. */
  high: number;
  low: number;
  /** Each gold box also makes foreground of the candidates that overlap it most. */
  keepBest?: boolean;
}

export function cornersAt(boxes: ArrayLike<number>, at: number): Corners {
  return [boxes[4 * at], boxes[4 * at + 1], boxes[4 * at + 2], boxes[4 * at + 3]];
}

/** For each candidate in a flat list of corners, the gold box that it answers for, or a negative number. */
export function matchBoxes(candidates: ArrayLike<number>, gold: readonly Corners[], rule: MatchRule): Int32Array {
  const count = candidates.length / 4;
  const [best, overlaps] = [new Float64Array(count), new Float64Array(count)];
  const matches = new Int32Array(count);
  const kept = new Uint8Array(count);
  for (const [index, [x1, y1, x2, y2]] of gold.entries()) {
    let most = 0;
    // Flat arithmetic, since a picture has a quarter of a million anchors.
    for (let at = 0, i = 0; at < count; at++, i += 4) {
      const width = Math.min(x2, candidates[i + 2]) - Math.max(x1, candidates[i]);
      const height = Math.min(y2, candidates[i + 3]) - Math.max(y1, candidates[i + 1]);
      const shared = width > 0 && height > 0 ? width * height : 0;
      const own = (candidates[i + 2] - candidates[i]) * (candidates[i + 3] - candidates[i + 1]);
      overlaps[at] = shared && shared / (own + (x2 - x1) * (y2 - y1) - shared);
      most = Math.max(most, overlaps[at]);
      if (overlaps[at] > best[at]) [best[at], matches[at]] = [overlaps[at], index];
    }
    if (rule.keepBest && most > 0) for (let at = 0; at < count; at++) if (overlaps[at] > most - TIE) kept[at] = 1;
  }
  return matches.map((index, at) => {
    if (kept[at] || best[at] >= rule.high) return index;
    return best[at] < rule.low ? BACKGROUND : IGNORED;
  });
}

function draw(items: number[], most: number, uniform: Uniform): number[] {
  const count = Math.min(most, items.length);
  for (let at = 0; at < count; at++) {
    const other = at + Math.floor(uniform() * (items.length - at));
    [items[at], items[other]] = [items[other], items[at]];
  }
  return items.slice(0, count);
}

/** At most `size` candidates, foreground first. It takes at most `share` of the places, and background the rest. */
export function sampleMatches(matches: Int32Array, size: number, share: number, uniform: Uniform): number[] {
  const [foreground, background]: number[][] = [[], []];
  for (let at = 0; at < matches.length; at++) {
    if (matches[at] !== IGNORED) (matches[at] === BACKGROUND ? background : foreground).push(at);
  }
  const chosen = draw(foreground, Math.floor(size * share), uniform);
  return [...chosen, ...draw(background, size - chosen.length, uniform)];
}

/** The deltas from which `decodeBoxes` makes `gold` out of `reference`. */
export function encodeBox(reference: Corners, gold: Corners, weights: readonly number[] = [1, 1, 1, 1]): number[] {
  const side = (box: Corners, axis: number): number => box[axis + 2] - box[axis];
  const centre = (box: Corners, axis: number): number => (box[axis + 2] + box[axis]) / 2;
  const shifts = [0, 1].map((axis) => (centre(gold, axis) - centre(reference, axis)) / side(reference, axis));
  const growths = [0, 1].map((axis) => Math.log(side(gold, axis) / side(reference, axis)));
  return [...shifts, ...growths].map((delta, at) => delta * weights[at]);
}

export const hasArea = ([x1, y1, x2, y2]: Corners): boolean => x2 > x1 && y2 > y1;
