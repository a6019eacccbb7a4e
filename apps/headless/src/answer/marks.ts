import type { Box } from '@deixis/dialogue';
import type { OverlayOptions } from 'sharp';
import type { Scene } from './scene.js';
import { typeset } from './typeset.js';

export const paper = '#14171f';
const labelsDrawn = 24;

export interface Mark {
  box: Box;
  label: string;
  colour: string;
}

export type Layer = OverlayOptions & { left: number; top: number };

/** The scene with the marks lit, and the first of them labelled. Every size is a multiple of `unit`. */
export async function markedScene(scene: Scene, marks: Mark[], width: number, unit: number): Promise<Layer[]> {
  const lit = marks.flatMap((mark) => {
    const box = scene.place(mark.box);
    return box ? [{ ...mark, box }] : [];
  });
  const padding = Math.round(0.8 * unit);
  const wanted = await Promise.all(
    lit.slice(0, labelsDrawn).map(async (mark) => {
      const text = await typeset(mark.label, { size: 2.3 * unit, colour: paper, bold: true });
      return { ...mark, text, width: text.width + 3 * padding, height: 3 * unit + padding };
    }),
  );
  const labels = wanted.filter((tag) => tag.width <= width && Math.max(tag.height, tag.text.height) <= scene.height);
  const tags = placeTags(labels, { width, height: scene.height, gap: padding });

  const rectangle = ([x, y, w, h]: Box, paint = ''): string =>
    `<rect x="${x}" y="${y}" width="${w}" height="${h}" rx="${unit}" ${paint}/>`;
  const outlines = lit.map(({ box }) => rectangle(box)).join('');
  // The best go last, so that they lie on top.
  const coloured = lit.toReversed().map(({ box, colour }) => rectangle(box, `stroke="${colour}"`));
  const filled = tags.map((tag, index) => rectangle(tag, `fill="${labels[index].colour}"`));
  const whole = `width="${scene.width}" height="${scene.height}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${scene.height}">
    <mask id="unlit"><rect ${whole} fill="#fff"/>${outlines}</mask>
    <rect ${whole} fill="${paper}" opacity="${lit.length ? 0.16 : 0}" mask="url(#unlit)"/>
    <g fill="none" stroke="${paper}" stroke-opacity=".5" stroke-width="${unit * 0.85}">${outlines}</g>
    <g fill="none" stroke-width="${unit / 2}">${coloured.join('')}</g>
    <g stroke="${paper}" stroke-opacity=".5">${filled.join('')}</g>
  </svg>`;

  return [
    { ...scene.layer, left: 0, top: 0 },
    { input: Buffer.from(svg), left: 0, top: 0 },
    ...labels.map(({ text }, index) => {
      const [x, y, w, h] = tags[index];
      return {
        input: text.input,
        left: Math.round(x + (w - text.width) / 2),
        top: Math.round(y + (h - text.height) / 2),
      };
    }),
  ];
}

/** Puts each tag above its box, or failing that as near as it can be without covering another. */
function placeTags(
  wanted: { box: Box; width: number; height: number }[],
  area: { width: number; height: number; gap: number },
): Box[] {
  const placed: Box[] = [];
  const isFree = ([x, y, w, h]: Box): boolean =>
    y >= 0 &&
    y + h <= area.height &&
    placed.every(([a, b, c, d]) => x >= a + c || a >= x + w || y >= b + d || b >= y + h);
  for (const { box, width, height } of wanted) {
    const x = Math.max(0, Math.min(box[0] + (box[2] - width) / 2, area.width - width));
    const step = height + area.gap;
    const rows = [box[1] - step, box[1] + box[3] + area.gap, ...[0, 1, 2, 3].map((n) => box[1] + area.gap + n * step)];
    const options = rows.map((y): Box => [x, y, width, height]);
    placed.push(options.find(isFree) ?? [x, Math.max(0, box[1] - step), width, height]);
  }
  return placed;
}
