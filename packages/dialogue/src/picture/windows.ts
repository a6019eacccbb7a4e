/** A grounder squeezes its picture into a small square, so a long one is also shown to it in overlapping parts. */
import type { Box, Size } from '@deixis/models';

/** Every box that a grounder predicts for one query, with its score. */
export interface Scored {
  boxes: Box[];
  scores: ArrayLike<number>;
}

const LONGEST_WHOLE = 1200;
const WIDEST_WHOLE = 1.5;
const MOST_PARTS = 4;
/** The parts together are this much longer than the picture. */
const OVERLAP = 1.12;
/** A box that comes this close to a cut, as a share of the window, may show only some of its object. */
const MARGIN = 0.01;

/** The whole picture, and then any parts. */
export function windowsOf({ width, height }: Size): Box[] {
  const whole: Box = [0, 0, width, height];
  const axis = width >= height ? 0 : 1;
  const [long, short] = [whole[2 + axis], whole[3 - axis]];
  if (long <= LONGEST_WHOLE || long < WIDEST_WHOLE * short) return [whole];
  const count = Math.min(Math.round(long / short), MOST_PARTS);
  const length = Math.round((long * OVERLAP) / count);
  const part = (at: number): Box =>
    whole.with(axis, Math.round((at * (long - length)) / (count - 1))).with(2 + axis, length) as Box;
  return [whole, ...Array.from({ length: count }, (_, at) => part(at))];
}

function isCut(box: Box, window: Box, whole: Box): boolean {
  return [0, 1].some((axis) => {
    const [start, length] = [window[axis], window[2 + axis]];
    const touchesStart = box[axis] < MARGIN * length;
    const touchesEnd = box[axis] + box[2 + axis] > (1 - MARGIN) * length;
    return (touchesStart && start > 0) || (touchesEnd && start + length < whole[2 + axis]);
  });
}

/** What each window showed, in the whole picture's pixels. */
export function joinWindows(windows: Box[], seen: Scored[]): Scored {
  const joined = { boxes: [] as Box[], scores: [] as number[] };
  for (const [at, window] of windows.entries()) {
    for (const [row, box] of seen[at].boxes.entries()) {
      if (isCut(box, window, windows[0])) continue;
      joined.boxes.push([box[0] + window[0], box[1] + window[1], box[2], box[3]]);
      joined.scores.push(seen[at].scores[row]);
    }
  }
  return joined;
}
