import type { Direction, Relation, Size } from '../language/vocabulary.js';
import type { Place, Thing } from './scene.js';

/** How far towards each direction a place lies, from about −1 to 1. Nearer things stand lower in a picture. */
export const towards: Record<Direction, (place: Place) => number> = {
  left: ({ x }) => 1 - 2 * x,
  right: ({ x }) => 2 * x - 1,
  top: ({ y }) => 1 - 2 * y,
  bottom: ({ y }) => 2 * y - 1,
  middle: ({ x }) => 1 - 4 * Math.abs(x - 0.5),
  front: ({ y, height }) => 2 * y + height - 1,
  back: ({ y, height }) => 1 - 2 * y - height,
};

const area = ({ width, height }: Place): number => width * height;
const measure = (side: (place: Place) => number, scale: number) => (place: Place) =>
  scale * Math.log(side(place) + 1e-9);

/** Scaled so that sizes within an eighth of each other tie. */
export const bySize: Record<Size, (place: Place) => number> = {
  big: measure(area, 0.25),
  small: measure(area, -0.25),
  tall: measure(({ height }) => height, 0.5),
  short: measure(({ height }) => height, -0.5),
  wide: measure(({ width }) => width, 0.5),
  narrow: measure(({ width }) => width, -0.5),
};

export type Placed = Thing & { place: Place };

export const placed = (things: Thing[]): Placed[] => things.filter((thing): thing is Placed => !!thing.place);

/** Best first. */
export function rankBy(things: Placed[], score: (place: Place) => number): Placed[] {
  return things.toSorted((a, b) => score(b.place) - score(a.place));
}

/** Scores places by all of `directions`. The middle is that of `things`, not of the scene. */
export function heading(directions: Iterable<Direction>, things: Placed[]): (place: Place) => number {
  const median = (axis: 'x' | 'y'): number => {
    const values = things.map(({ place }) => place[axis]).sort((a, b) => a - b);
    return (values[(values.length - 1) >> 1] + values[values.length >> 1]) / 2;
  };
  const centre = { x: median('x'), y: median('y') };
  const central = ({ x, y }: Place): number => 1 - 4 * Math.abs(x - centre.x) - 0.2 * Math.abs(y - centre.y);
  const scorers = [...directions].map((direction) => (direction === 'middle' ? central : towards[direction]));
  return (place) => scorers.reduce((sum, score) => sum + score(place), 0);
}

/** How well `place` lies between two others, from 0 to 1. All that lie on the line between them tie. */
export function between(place: Place, a: Place, b: Place): number {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const length = Math.hypot(dx, dy);
  const along = ((place.x - a.x) * dx + (place.y - a.y) * dy) / length;
  if (place === a || place === b || !(along > 0 && along < length)) return 0;
  const aside = ((place.x - a.x) * dy - (place.y - a.y) * dx) / length;
  return Math.exp(-3 * aside ** 2 - length);
}

/** How well `place` stands in `relation` to `landmark`, from 0 to 1. */
export function related(place: Place, relation: Relation, landmark: Place): number {
  const [dx, dy] = [place.x - landmark.x, place.y - landmark.y];
  const side: Partial<Record<Relation, number>> = { left: -dx, right: dx, above: -dy, top: -dy, below: dy, bottom: dy };
  const along = side[relation];
  const distance = Math.hypot(dx, dy);
  if (relation === 'away') return distance / Math.SQRT2;
  const aligned = along === undefined ? 1 : Math.max(0, along / (distance || 1));
  return aligned * Math.exp(-3 * distance);
}
