import type { Box } from '../conversation.js';
import { Random } from '../random.js';

const PAINTS = {
  red: [220, 40, 40],
  green: [40, 180, 60],
  blue: [50, 80, 230],
  yellow: [235, 215, 50],
} as const;

/** Whether a point is inside, in a box that spans −1 to 1. Every outline touches all four sides. */
const OUTLINES = {
  square: () => true,
  circle: (x: number, y: number) => x * x + y * y <= 1,
  triangle: (x: number, y: number) => 2 * Math.abs(x) <= y + 1,
} as const;

export type ShapeColour = keyof typeof PAINTS;
export type ShapeType = keyof typeof OUTLINES;
export const shapeColours = Object.keys(PAINTS) as ShapeColour[];
const shapeTypes = Object.keys(OUTLINES) as ShapeType[];

export interface ShapeSceneOptions {
  width?: number;
  height?: number;
  /** The fewest and the most. Shapes never overlap, so a crowded scene may get fewer. */
  objects?: readonly [number, number];
  /** The shortest and the longest side of a box, in pixels. */
  sides?: readonly [number, number];
  colours?: readonly ShapeColour[];
  types?: readonly ShapeType[];
}

export interface ShapeScene {
  width: number;
  height: number;
  /** RGBA. */
  data: Uint8Array<ArrayBuffer>;
  objects: { box: Box; colour: ShapeColour; type: ShapeType }[];
}

const PLACING_TRIES = 20;

const apart = (a: Box, b: Box): boolean => [0, 1].some((i) => a[i] + a[i + 2] < b[i] || b[i] + b[i + 2] < a[i]);

/** Coloured shapes on a grey ground, with their boxes: a scene that a small model learns in minutes. */
export function shapeScene(seed: number, options: ShapeSceneOptions = {}): ShapeScene {
  const { width = 64, height = 64, objects: count = [1, 3], colours = shapeColours, types = shapeTypes } = options;
  const shorter = Math.min(width, height);
  const { sides = [Math.ceil(shorter / 5), Math.ceil(shorter / 2.5)] } = options;
  const random = new Random(seed);
  const data = new Uint8Array(width * height * 4).fill(random.integer(70, 150));
  for (let alpha = 3; alpha < data.length; alpha += 4) data[alpha] = 255;

  const objects: ShapeScene['objects'] = [];
  const wanted = random.integer(...count);
  for (let tries = 0; objects.length < wanted && tries < wanted * PLACING_TRIES; tries++) {
    const [w, h] = [width, height].map((room) => Math.min(room, random.integer(...sides)));
    const box: Box = [random.integer(0, width - w), random.integer(0, height - h), w, h];
    if (!objects.every((other) => apart(other.box, box))) continue;
    const [colour, type] = [random.pick(colours), random.pick(types)];
    for (let y = 0; y < h; y++) {
      for (let x = 0; x < w; x++) {
        const inside = OUTLINES[type]((2 * x + 1) / w - 1, (2 * y + 1) / h - 1);
        if (inside) data.set(PAINTS[colour], ((box[1] + y) * width + box[0] + x) * 4);
      }
    }
    objects.push({ box, colour, type });
  }
  return { width, height, data, objects };
}
