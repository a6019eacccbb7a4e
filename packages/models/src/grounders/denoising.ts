import { type Centred, fromCentred, fromCorners, toCentred, toCorners } from '../images/geometry.js';
import type { GroundingTargets } from './grounder.js';
import type { Match } from './matching.js';

/**
 * Extra queries for training (DINO; Zhang et al., 2022). Each group has a slightly moved copy of every gold box, to
 * be put back, and then a copy moved further, to be rejected. A sample with fewer boxes than others leaves gaps.
 */
export interface Denoising {
  /** How many there are for each sample. */
  count: number;
  groupSize: number;
  /** [B, count, 4] */
  boxLogits: Float32Array;
  /** [B, count]: 0 in a gap. */
  filled: Float32Array;
  matches: Match[][];
}

const EPSILON = 1e-5;
/** The logit of a box's coordinate is held within this. */
export const LOGIT_LIMIT = -Math.log(EPSILON);
const HIDDEN = -1e30;

const unit = (value: number): number => Math.min(1, Math.max(0, value));
export const logit = (value: number): number =>
  Math.log(Math.max(unit(value), EPSILON) / Math.max(1 - unit(value), EPSILON));

/** Each side moves by `least` to `least + 1` times half the box's size. */
function moved(box: Centred, least: number, uniform: () => number): Centred {
  const corners = toCorners(fromCentred(box)).map((value, i) => {
    const sign = uniform() < 0.5 ? -1 : 1;
    return unit(value + (sign * (least + uniform()) * box[2 + (i % 2)]) / 2);
  });
  return toCentred(fromCorners(corners));
}

/** About `positives` copies to put back, for each sample; or nothing, if the batch has no box. */
export function makeDenoising(
  targets: GroundingTargets,
  positives: number,
  uniform: () => number,
): Denoising | undefined {
  const most = Math.max(...targets.map(({ length }) => length));
  if (most === 0 || positives === 0) return undefined;
  const groupSize = 2 * most;
  const count = Math.max(1, Math.floor(positives / most)) * groupSize;
  const [boxLogits, filled] = [new Float32Array(targets.length * count * 4), new Float32Array(targets.length * count)];
  const matches = targets.map((sample, row) => {
    const found: Match[] = [];
    for (let first = 0; first < count; first += most) {
      const negative = first % groupSize === 0 ? 0 : 1;
      for (const [gold, { box }] of sample.entries()) {
        const at = row * count + first + gold;
        boxLogits.set(moved(box, negative, uniform).map(logit), 4 * at);
        filled[at] = 1;
        if (!negative) found.push([first + gold, gold]);
      }
    }
    return found;
  });
  return { count, groupSize, boxLogits, filled, matches };
}

/** [total, total], to add to attention's scores. A group gives the answer away, so no query outside it sees it. */
export function groupBarriers({ count, groupSize }: Denoising, total: number): Float32Array {
  const barriers = new Float32Array(total * total);
  for (let query = 0; query < total; query++) {
    const row = barriers.subarray(query * total, query * total + count).fill(HIDDEN);
    const first = query - (query % groupSize);
    row.fill(0, first, first + groupSize);
  }
  return barriers;
}
