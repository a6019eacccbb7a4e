import type { Detection } from '@deixis/models';
import sharp from 'sharp';
import { percent } from '../io/format.js';
import { markedScene, paper } from './marks.js';
import { photograph } from './scene.js';
import { excerpt } from './summary.js';

/** Light enough for dark text. */
const palette = ['#4ade9b', '#ffc043', '#6cb8ff', '#ff8fa3', '#c9a7ff', '#5fe3e8', '#ff9f5a', '#d4e857'];

/** A PNG of the picture with its boxes, in a colour for each label. */
export async function drawDetections(image: string, detections: Detection[]): Promise<Buffer> {
  const scene = await photograph(image);
  const { width, height } = scene;
  const colours = new Map<string, string>();
  const hasOwnColours = new Set(detections.map(({ label }) => label)).size <= palette.length;
  const marks = detections.map(({ label, score, box }) => {
    // Where its colour tells a label, only the best box spells it out, which keeps a crowded picture readable.
    const name = hasOwnColours && colours.has(label) ? '' : `${excerpt(label, 28)}  `;
    const colour = colours.get(label) ?? palette[colours.size % palette.length];
    colours.set(label, colour);
    return { box, label: name + percent(score), colour };
  });
  const unit = Math.max(5, Math.round(Math.sqrt(width * height) / 150));
  return sharp({ create: { width, height, channels: 3, background: paper } })
    .composite(await markedScene(scene, marks, width, unit))
    .removeAlpha()
    .png()
    .toBuffer();
}
