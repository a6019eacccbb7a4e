import {
  area,
  clipBox,
  type GroundingInputs,
  type GroundingTarget,
  type Pixels,
  padBatch,
  readPixels,
  resizedSize,
  type Size,
  scaleBox,
  type TrainableGrounder,
  toCentred,
  uploadPixels,
} from '@deixis/models';
import { cat, type Runtime, reshape, resizeImage } from '@deixis/runtime';
import type { Box } from '../conversation.js';
import type { Random } from '../random.js';
import type { GroundingRecipe } from './recipes.js';
import { encodeTurn, piecesOf, type Reader, type TurnText } from './text.js';
import type { GroundingTurn } from './turns.js';

export interface LoadedGrounder extends Reader {
  runtime: Runtime;
  model: TrainableGrounder;
}

/** A turn, ready to upload: `window` of the pixels, perhaps mirrored, at `size`. */
export interface Example extends TurnText {
  pixels: Pixels;
  window: Box;
  flip: boolean;
  size: Size;
  targets: GroundingTarget[];
}

export type Augmentation = NonNullable<GroundingRecipe['augmentation']> & { random: Random };

/** Cropping changes which thing is the second. */
const ORDINAL = /\b(first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last|\d+(st|nd|rd|th))\b/i;
const SMALLEST_CROP = 0.5;

/** A window with every box whole, and at least half of each side. */
function cropAround(boxes: Box[], picture: Size, random: Random): Box {
  const [[x, width], [y, height]] = [picture.width, picture.height].map((whole, axis) => {
    const least = Math.ceil(whole * SMALLEST_CROP);
    const first = Math.floor(Math.min(whole - least, ...boxes.map((box) => box[axis])));
    const start = random.integer(0, first);
    const last = Math.ceil(Math.max(start + least, ...boxes.map((box) => box[axis] + box[axis + 2])));
    return [start, random.integer(Math.min(last, whole), whole) - start];
  });
  return [x, y, width, height];
}

export async function makeExample(
  grounder: LoadedGrounder,
  turn: GroundingTurn,
  augmentation?: Augmentation,
): Promise<Example> {
  const pixels = await readPixels(grounder.runtime, turn.image);
  const boxes = turn.boxes.map((box) => clipBox(box, pixels)).filter((box) => area(box) > 0);
  let window: Box = [0, 0, pixels.width, pixels.height];
  let resize = grounder.model.preprocessing.resize;
  let flip = false;
  if (augmentation) {
    const { random, crop, cropOrdinals, shortestEdges } = augmentation;
    const mayCrop = cropOrdinals || !ORDINAL.test(piecesOf(turn, grounder.setUp).join(' '));
    if (mayCrop && random.chance(crop)) window = cropAround(boxes, pixels, random);
    resize = { ...resize, shortestEdge: random.pick(shortestEdges) };
    flip = random.chance(augmentation.flip);
  }
  const [left, top, width, height] = window;
  const text = encodeTurn(grounder, turn, flip);
  const targets = boxes.map(([x, y, ...sides]) => {
    const box = toCentred(scaleBox([x - left, y - top, ...sides], 1 / width, 1 / height));
    return { box: flip ? (box.with(0, 1 - box[0]) as Box) : box, tokens: text.tokens };
  });
  return { ...text, pixels, window, flip, targets, size: resizedSize({ width, height }, resize) };
}

type View = Pick<Example, 'pixels' | 'window' | 'flip' | 'size'>;

/** Pictures that already have the batch's size can go up as one tall picture, in three dispatches for all. */
function stacked(views: View[]): View | undefined {
  const [{ size }] = views;
  const plain = ({ pixels, window, flip, size: own }: View): boolean =>
    !flip &&
    [pixels.width, window[2], own.width].every((width) => width === size.width) &&
    [pixels.height, window[3], own.height].every((height) => height === size.height);
  if (views.length === 1 || !views.every(plain)) return undefined;
  const tall = { width: size.width, height: size.height * views.length };
  const data = new Uint8Array(4 * tall.width * tall.height);
  for (const [row, { pixels }] of views.entries()) data.set(pixels.data, row * pixels.data.length);
  return { pixels: { ...tall, data }, window: [0, 0, tall.width, tall.height], flip: false, size: tall };
}

/** Pads the pictures to the largest, and the texts to the longest. */
export function uploadExamples({ runtime, model, tokenizer }: LoadedGrounder, examples: Example[]): GroundingInputs {
  const { mean, std } = model.preprocessing;
  const tall = stacked(examples);
  const views = tall ? [tall] : examples;
  const largest = (side: keyof Size): number => Math.max(...views.map(({ size }) => size[side]));
  return runtime.scope(() => {
    const pictures = views.map(({ pixels, window: [left, top, width, height], flip, size }) =>
      resizeImage(uploadPixels(runtime, pixels), {
        size: [size.height, size.width],
        padTo: [largest('height'), largest('width')],
        ...{ source: { left, top, width, height }, filter: 'bilinear', flip, mean, std },
      }),
    );
    const encodings = examples.map(({ encoding }) => encoding);
    return {
      pixelValues: reshape(cat(pictures), [examples.length, -1, largest('width'), 3]),
      sizes: examples.map(({ size }) => size),
      ...padBatch(runtime, encodings, tokenizer.padId),
    };
  });
}
