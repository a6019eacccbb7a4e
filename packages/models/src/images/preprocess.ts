import { resizeImage, type Tensor } from '@deixis/runtime';
import type { Size } from './geometry.js';
import type { Picture } from './image.js';

/** Scales the short side to `shortestEdge`, or less if the long side would pass `longestEdge`. */
export interface EdgeResize {
  shortestEdge: number;
  longestEdge?: number;
  /** Each library rounds in its own way, and a pixel's difference moves every sample. By default torchvision's. */
  rule?: 'torchvision' | 'detr' | 'mdetr' | 'detectron2';
}

export interface Preprocessing {
  resize?: Size | EdgeResize;
  /** Pillow's, by default bilinear. */
  filter?: 'bilinear' | 'bicubic';
  /** The middle of the resized picture. An odd margin is halved downwards, or as torchvision does, to an even number. */
  crop?: Size & { rounding?: 'down' | 'even' };
  /** On the scale of bytes, and in the order in which the model takes its channels. */
  mean: readonly number[];
  std: readonly number[];
  bgr?: boolean;
  /** Zeros to the right and below, up to this size or to a multiple of this number. */
  padTo?: Size | number;
}

export interface PreparedImage {
  /** [1, height, width, 3] */
  pixelValues: Tensor;
  /** The part of `pixelValues` that is not padding. */
  size: Size;
  original: Size;
}

export const IMAGENET = { mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375] };

/** Python's `round`. */
function roundHalfEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

type Rule = (short: number, long: number, edge: number, most: number) => [short: number, long: number];

const RULES: Record<Required<EdgeResize>['rule'], Rule> = {
  torchvision(short, long, edge, most) {
    const scaled = Math.floor((edge * long) / short);
    return scaled > most ? [Math.floor((most * edge) / scaled), most] : [edge, scaled];
  },
  detr(short, long, edge, most) {
    const exact = (long / short) * edge > most ? (most * short) / long : edge;
    const rounded = roundHalfEven(exact);
    return [rounded, rounded === short ? long : Math.floor((exact * long) / short)];
  },
  mdetr(short, long, edge, most) {
    const [rounded] = RULES.detr(short, long, edge, most);
    return [rounded, Math.floor((rounded * long) / short)];
  },
  detectron2(short, long, edge, most) {
    const scaled = (edge / short) * long;
    const shrink = Math.min(1, most / scaled);
    return [Math.floor(edge * shrink + 0.5), Math.floor(scaled * shrink + 0.5)];
  },
};

export function resizedSize({ width, height }: Size, resize: Preprocessing['resize']): Size {
  if (!resize) return { width, height };
  if (!('shortestEdge' in resize)) return { width: resize.width, height: resize.height };
  const { shortestEdge, longestEdge = Number.POSITIVE_INFINITY, rule = 'torchvision' } = resize;
  const sides = RULES[rule](Math.min(width, height), Math.max(width, height), shortestEdge, longestEdge);
  const [short, long] = sides.map((side) => Math.max(side, 1));
  return width <= height ? { width: short, height: long } : { width: long, height: short };
}

function centreOf(whole: Size, crop: Required<Preprocessing>['crop']): Size & { top: number; left: number } {
  const { width, height, rounding } = crop;
  const round = rounding === 'even' ? roundHalfEven : Math.floor;
  return { top: round((whole.height - height) / 2), left: round((whole.width - width) / 2), width, height };
}

function paddedSize({ width, height }: Size, padTo: Preprocessing['padTo'] = 1): [number, number] {
  if (typeof padTo !== 'number') return [padTo.height, padTo.width];
  return [Math.ceil(height / padTo) * padTo, Math.ceil(width / padTo) * padTo];
}

/** Resizes as Pillow does, then crops, normalises and pads. */
export function preprocess(picture: Picture, settings: Preprocessing): PreparedImage {
  const { filter = 'bilinear', mean, std } = settings;
  const original = { width: picture.shape[1], height: picture.shape[0] };
  const resized = resizedSize(original, settings.resize);
  const crop = settings.crop && centreOf(resized, settings.crop);
  const size = crop ? { width: crop.width, height: crop.height } : resized;
  const pixelValues = resizeImage(picture, {
    size: [resized.height, resized.width],
    padTo: paddedSize(size, settings.padTo),
    channelOrder: settings.bgr ? 'bgr' : 'rgb',
    ...{ filter, crop, mean, std },
  });
  return { pixelValues, size, original };
}
