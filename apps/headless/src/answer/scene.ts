import type { Box, SceneObject } from '@deixis/dialogue';
import sharp, { type OverlayOptions, type Sharp } from 'sharp';
import { withPicture } from '../io/pictures.js';
import { escapeMarkup, fontFamilies } from './markup.js';
import { nameOfObject } from './summary.js';

/** The background on which an answer is drawn. */
export interface Scene {
  layer: OverlayOptions;
  width: number;
  height: number;
  /** The part of a conversation's box that lies in the picture, in the picture's pixels. */
  place(box: Box): Box | undefined;
}

const longestSide = 4096;
const canvas = { width: 960, height: 720, margin: 56 };

export function loadScene(image: string | undefined, objects: SceneObject[]): Promise<Scene> {
  return image === undefined ? sketch(objects) : photograph(image);
}

export function photograph(path: string): Promise<Scene> {
  return withPicture(path, (picture, { autoOrient: { width, height } }) => {
    const scale = Math.min(1, longestSide / Math.max(width, height));
    const size = [width, height].map((side) => Math.max(1, Math.round(side * scale)));
    return toScene(picture.resize(size[0], size[1], { fit: 'fill' }), ([x, y, w, h]) => [
      x * scale,
      y * scale,
      w * scale,
      h * scale,
    ]);
  });
}

/** With no image, the boxes are drawn on a plain canvas, scaled to fill it. */
function sketch(objects: SceneObject[]): Promise<Scene> {
  const boxed = objects.flatMap((object) => (object.box ? [{ object, box: object.box }] : []));
  if (boxed.length === 0)
    throw new Error('There is nothing to draw: the conversation has no image, and no object has a box.');
  const [left, top] = [0, 1].map((axis) => Math.min(...boxed.map(({ box }) => box[axis])));
  const [width, height] = [left, top].map((start, axis) =>
    Math.max(Number.EPSILON, ...boxed.map(({ box }) => box[axis] + box[axis + 2] - start)),
  );
  const scale = Math.min((canvas.width - 2 * canvas.margin) / width, (canvas.height - 2 * canvas.margin) / height);
  const indent = (canvas.width - width * scale) / 2;
  const move = ([x, y, w, h]: Box): Box => [
    indent + (x - left) * scale,
    canvas.margin + (y - top) * scale,
    w * scale,
    h * scale,
  ];

  const shapes = boxed.map(({ object, box }) => {
    const [x, y, w, h] = move(box);
    const place = `x="${x}" y="${y}" width="${w}" height="${h}"`;
    const outline = `<rect ${place} rx="8" fill="#fff" fill-opacity=".8" stroke="#9aa3b5"/>`;
    if (w < 40 || h < 26) return outline;
    // One word a line, clipped to the box by the inner <svg>.
    const words = nameOfObject(object, 40).split(' ');
    const lines = words.map((word, row) => `<text x="8" y="${21 + 18 * row}">${escapeMarkup(word)}</text>`);
    return `${outline}<svg ${place} fill="#303747">${lines.join('')}</svg>`;
  });
  const size = `width="${canvas.width}" height="${Math.ceil(height * scale) + 2 * canvas.margin}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="${fontFamilies}" font-size="16">
    <rect ${size} fill="#e9ecf2"/>${shapes.join('')}</svg>`;
  return toScene(sharp(Buffer.from(svg)), move);
}

async function toScene(picture: Sharp, move: (box: Box) => Box): Promise<Scene> {
  const { data, info } = await picture.flatten({ background: '#fff' }).raw().toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info;
  return {
    layer: { input: data, raw: { width, height, channels } },
    width,
    height,
    place: (box) => {
      const [x, y, w, h] = move(box);
      const [left, top, right, bottom] = [
        Math.max(x, 0),
        Math.max(y, 0),
        Math.min(x + w, width),
        Math.min(y + h, height),
      ];
      return right >= left && bottom >= top
        ? [left, top, Math.max(right - left, 1), Math.max(bottom - top, 1)]
        : undefined;
    },
  };
}
