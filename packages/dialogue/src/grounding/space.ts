import type { Direction, Relation } from '../language/vocabulary.js';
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

/** How well `place` stands in `relation` to `landmark`, from 0 to 1. */
export function related(place: Place, relation: Relation, landmark: Place): number {
  const [dx, dy] = [place.x - landmark.x, place.y - landmark.y];
  const side: Partial<Record<Relation, number>> = { left: -dx, right: dx, above: -dy, top: -dy, below: dy, bottom: dy };
  const along = side[relation];
  const distance = Math.hypot(dx, dy);
  const aligned = along === undefined ? 1 : Math.max(0, along / (distance || 1));
  return aligned * Math.exp(-3 * distance);
}
