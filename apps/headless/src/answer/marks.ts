import { type Box, intersection, type Size } from '@deixis/models';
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
  const fitting = wanted.filter((tag) => tag.width <= width && Math.max(tag.height, tag.text.height) <= scene.height);
  const tags = placeTags(fitting, { width, height: scene.height, gap: padding });

  const rectangle = ([x, y, w, h]: Box, paint = ''): string =>
    `<rect x="${x}" y="${y}" width="${w}" height="${h}" rx="${unit}" ${paint}/>`;
  const outlines = lit.map(({ box }) => rectangle(box)).join('');
  // The best go last, so that they lie on top.
  const coloured = lit.toReversed().map(({ box, colour }) => rectangle(box, `stroke="${colour}"`));
  const filled = tags.map(({ place, colour }) => rectangle(place, `fill="${colour}"`));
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
    ...tags.map(({ text, place: [x, y, w, h] }) => {
      return {
        input: text.input,
        left: Math.round(x + (w - text.width) / 2),
        top: Math.round(y + (h - text.height) / 2),
      };
    }),
  ];
}

/** Puts each tag beside its box, clear of the other boxes if it can. One that would cover another tag is left out. */
function placeTags<Tag extends Size & { box: Box }>(
  wanted: Tag[],
  area: Size & { gap: number },
): (Tag & { place: Box })[] {
  const placed: (Tag & { place: Box })[] = [];
  const isFree = (place: Box): boolean =>
    place[1] >= 0 && place[1] + place[3] <= area.height && placed.every((tag) => intersection(tag.place, place) === 0);
  for (const tag of wanted) {
    const { box, width, height } = tag;
    const x = Math.max(0, Math.min(box[0] + (box[2] - width) / 2, area.width - width));
    const step = height + area.gap;
    const inside = [0, 1, 2, 3].map((n) => box[1] + area.gap + n * step).filter((y) => y < box[1] + box[3]);
    const rows = [box[1] - step, box[1] + box[3] + area.gap, ...inside];
    const free = rows.map((y): Box => [x, y, width, height]).filter(isFree);
    const isClear = (place: Box): boolean =>
      wanted.every((other) => other === tag || intersection(other.box, place) === 0);
    const place = free.find(isClear) ?? free[0];
    if (place) placed.push({ ...tag, place });
  }
  return placed;
}
