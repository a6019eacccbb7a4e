import { area, intersection, type Pixels } from '@deixis/models';
import type { Box } from '../../conversation.js';
import type { Random } from '../../random.js';
import type { LabelledBox, LabelledPixels } from '../pictures.js';

/** Writes the colour at a point of a box, whose sides run from 0 to 1, into `rgb`, and gives its opacity. */
type Paint = (u: number, v: number, rgb: Float32Array) => number;

const PLACING_TRIES = 12;
/** Of the smaller box. */
const MOST_COVERED = 0.3;
const SHORTEST_SIDE = 5;
/** The share of each side of a crop that counts as its corner. */
const CORNER = 0.12;

const between = (random: Random, low: number, high: number): number => low + (high - low) * random.uniform();
const logBetween = (random: Random, low: number, high: number): number => low * (high / low) ** random.uniform();

/** `lean` shears the box, as perspective does a shelf. */
function fill({ width, height, data }: Pixels, [x, y, w, h]: Box, paint: Paint, lean = 0): void {
  const rgb = new Float32Array(3);
  for (let column = Math.max(0, Math.round(x)); column < Math.min(width, x + w - 0.5); column++) {
    const top = y + lean * (column - x - w / 2);
    for (let row = Math.max(0, Math.round(top)); row < Math.min(height, top + h - 0.5); row++) {
      const opacity = paint((column + 0.5 - x) / w, (row + 0.5 - top) / h, rgb);
      for (let c = 0, at = 4 * (row * width + column); c < 3; c++, at++) data[at] += (rgb[c] - data[at]) * opacity;
    }
  }
}

function addPixel({ width, height, data }: Pixels, u: number, v: number, share: number, rgb: Float32Array): void {
  const column = Math.max(0, Math.min(width - 1, Math.floor(u * width)));
  const row = Math.max(0, Math.min(height - 1, Math.floor(v * height)));
  for (let c = 0; c < 3; c++) rgb[c] += share * data[4 * (row * width + column) + c];
}

/** Mottling or streaks at any angle, about zero, or a detector would take all texture for an object. */
function grain(random: Random): (u: number, v: number) => number {
  const depth = random.chance(0.5) ? between(random, 0, 0.5) : 0;
  const [across, along, slant] = [logBetween(random, 4, 200), logBetween(random, 2, 200), between(random, -1, 1)];
  const values = Array.from({ length: 251 }, () => depth * (random.uniform() - 0.5));
  return (u, v) => {
    const [column, row] = [Math.floor((2 + u + slant * v) * across), Math.floor((2 + v - slant * u) * along)];
    return values[(column * (row + 1) + 17 * row) % values.length];
  };
}

/** What stands behind a crop's object: one of its corners, stretched, under a sloping light. */
function backdrop(crop: Pixels, random: Random): Paint {
  const [right, low] = [random.chance(0.5), random.chance(0.4)];
  const reach = random.chance(0.6) ? 0.01 : CORNER;
  const [light, slopeU, slopeV] = [between(random, 0.75, 1.2), between(random, -0.3, 0.3), between(random, -0.3, 0.3)];
  const texture = grain(random);
  return (u, v, rgb) => {
    const gain = light + slopeU * (u - 0.5) + slopeV * (v - 0.5) + texture(u, v);
    addPixel(crop, right ? 1 - u * reach : u * reach, low ? 1 - v * reach : v * reach, gain, rgb.fill(0));
    return 1;
  };
}

/** A plain block or disc, so that not everything that stands out is an object. */
function clutter(random: Random): Paint {
  const [grey, tint, round] = [between(random, 0, 255), random.chance(0.3) ? 150 : 15, random.chance(0.3)];
  const colour = [0, 1, 2].map(() => grey + between(random, -tint, tint));
  return (u, v, rgb) => {
    rgb.set(colour);
    return round && (u - 0.5) ** 2 + (v - 0.5) ** 2 > 0.25 ? 0 : 1;
  };
}

/** The crop with its corners and edges faded, or a detector would learn to look for seams. */
function cutOut(crop: Pixels, [, , width, height]: Box, random: Random): Paint {
  const [squareness, fade, light] = [between(random, 4, 10), between(random, 0.05, 0.15), between(random, 0.75, 1.2)];
  const [du, dv] = [0.25 / width, 0.25 / height];
  return (u, v, rgb) => {
    rgb.fill(0);
    for (let tap = 0; tap < 4; tap++)
      addPixel(crop, u + (tap & 1 ? du : -du), v + (tap & 2 ? dv : -dv), light / 4, rgb);
    const radius = (Math.abs(2 * u - 1) ** squareness + Math.abs(2 * v - 1) ** squareness) ** (1 / squareness);
    return Math.max(0, Math.min(1, (1.03 - radius) / fade));
  };
}

/** Half the objects stand beside the one before, as on a rail. */
function place(crop: Pixels, taken: Box[], side: number, scale: number, random: Random): Box | undefined {
  for (let tries = 0; tries < PLACING_TRIES; tries++) {
    const zoom = Math.min(scale * logBetween(random, 0.5, 1.3), (0.9 * side) / Math.max(crop.width, crop.height));
    const [w, h] = [crop.width, crop.height].map((length) => Math.max(SHORTEST_SIDE, Math.round(length * zoom)));
    const last = random.chance(0.5) ? taken.at(-1) : undefined;
    const x = last ? last[0] + last[2] + w * between(random, -0.3, 0.3) : between(random, 0, side - w);
    const y = last ? last[1] + h * between(random, -0.2, 0.2) : between(random, 0, side - h);
    const box: Box = [Math.round(x), Math.round(y), w, h];
    const inside = Math.min(x, y) >= 0 && Math.max(box[0] + w, box[1] + h) <= side;
    const free = taken.every((other) => intersection(box, other) <= MOST_COVERED * Math.min(area(box), area(other)));
    if (inside && free) return box;
  }
  return undefined;
}

/** A square scene of the crops that fit, at about `scale` times their size, among walls, shelves and clutter. */
export function collage(crops: readonly LabelledPixels[], side: number, scale: number, random: Random): LabelledPixels {
  const scene = { width: side, height: side, data: new Uint8ClampedArray(4 * side * side).fill(255) };
  const scatter = (count: number, sides: [number, number], paint: () => Paint): void => {
    for (let left = count; left > 0; left--) {
      const [w, h] = [0, 1].map(() => side * logBetween(random, ...sides));
      const box: Box = [between(random, -w / 2, side - w / 2), between(random, -h / 2, side - h / 2), w, h];
      fill(scene, box, paint(), random.chance(0.5) ? between(random, -0.5, 0.5) : 0);
    }
  };
  const anyBackdrop = (): Paint => backdrop(random.pick(crops), random);
  fill(scene, [0, 0, side, side], anyBackdrop());
  scatter(random.integer(0, 4), [0.3, 1.5], anyBackdrop);
  scatter(random.integer(4, 24), [0.008, 1], anyBackdrop);
  scatter(random.integer(0, 24), [0.006, 0.3], () => clutter(random));

  const objects: LabelledBox[] = [];
  const paints: Paint[] = [];
  for (const crop of crops) {
    const taken = objects.map(({ box }) => box);
    const box = place(crop, taken, side, scale, random);
    if (!box) continue;
    const [left, top, right, bottom] = [2, 3, 2, 3].map((axis) => box[axis] * between(random, 0, 0.6));
    const around: Box = [box[0] - left, box[1] - top, box[2] + left + right, box[3] + top + bottom];
    if (random.chance(0.7)) fill(scene, around, backdrop(crop, random));
    objects.push({ box, label: crop.objects[0].label });
    paints.push(cutOut(crop, box, random));
  }
  for (const [at, { box }] of objects.entries()) fill(scene, box, paints[at]);
  return { ...scene, objects };
}
