import type { Box } from '@deixis/dialogue';
import sharp, { type OverlayOptions } from 'sharp';
import { percent } from '../io/format.js';
import type { Moment } from '../jobs/resolve.js';
import { escapeMarkup, fontFamilies } from './markup.js';
import { loadScene, type Scene } from './scene.js';
import { excerpt, nameOfObject, type Summary, summarise } from './summary.js';

const colours = { paper: '#14171f', text: '#ffffff', faint: '#a3acbd', ambiguous: '#ffc043', clear: '#4ade9b' };
const minimumWidth = 640;
const labelsDrawn = 24;

interface Sprite {
  input: Buffer;
  width: number;
  height: number;
}

interface Panel {
  layers: (OverlayOptions & { left: number; top: number })[];
  height: number;
}

/** A PNG with one panel for each moment: the scene with the answer's objects lit, and the words under it. */
export async function drawMoments(moments: Moment[], image: string | undefined): Promise<Buffer> {
  const scene = await loadScene(image, moments[0].conversation.objects);
  const width = Math.max(scene.width, minimumWidth);
  // Every size is a multiple of this, so that the drawing looks the same on a picture of any size.
  const unit = Math.round(width / 120);
  const panels = await Promise.all(moments.map((moment) => drawPanel(scene, summarise(moment), width, unit)));
  const stride = width + 2 * unit;
  const size = { width: panels.length * stride - 2 * unit, height: Math.max(...panels.map(({ height }) => height)) };
  return sharp({ create: { ...size, channels: 3, background: colours.paper } })
    .composite(
      panels.flatMap(({ layers }, index) => layers.map((layer) => ({ ...layer, left: layer.left + index * stride }))),
    )
    .removeAlpha()
    .png()
    .toBuffer();
}

async function drawPanel(scene: Scene, summary: Summary, width: number, unit: number): Promise<Panel> {
  const accent = summary.ambiguous ? colours.ambiguous : colours.clear;
  const lit = summary.chosen.flatMap((object) => {
    const box = object.box && scene.place(object.box);
    return box ? [{ box, label: `${nameOfObject(object, 28)}  ${percent(object.score)}` }] : [];
  });
  const labels = await Promise.all(
    lit
      .slice(0, labelsDrawn)
      .map(({ label }) => typeset(label, { size: 2.3 * unit, colour: colours.paper, bold: true })),
  );
  const padding = Math.round(0.8 * unit);
  const tags = placeTags(
    labels.map((label, index) => ({
      box: lit[index].box,
      width: label.width + 3 * padding,
      height: 3 * unit + padding,
    })),
    { width, height: scene.height, gap: padding },
  );

  const rectangle = ([x, y, w, h]: Box): string => `<rect x="${x}" y="${y}" width="${w}" height="${h}" rx="${unit}"/>`;
  const outlines = lit.map(({ box }) => rectangle(box)).join('');
  const whole = `width="${scene.width}" height="${scene.height}"`;
  const marks = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${scene.height}">
    <mask id="unlit"><rect ${whole} fill="#fff"/>${outlines}</mask>
    <rect ${whole} fill="${colours.paper}" opacity="${lit.length ? 0.16 : 0}" mask="url(#unlit)"/>
    <g fill="none" stroke="${colours.paper}" stroke-opacity=".5" stroke-width="${unit * 0.85}">${outlines}</g>
    <g fill="none" stroke="${accent}" stroke-width="${unit / 2}">${outlines}</g>
    <g fill="${accent}" stroke="${colours.paper}" stroke-opacity=".5">${tags.map(rectangle).join('')}</g>
  </svg>`;

  const layers: Panel['layers'] = [
    { ...scene.layer, left: 0, top: 0 },
    { input: Buffer.from(marks), left: 0, top: 0 },
    ...labels.map(({ input, width, height }, index) => {
      const [x, y, w, h] = tags[index];
      return { input, left: Math.round(x + (w - width) / 2), top: Math.round(y + (h - height) / 2) };
    }),
  ];
  let top = scene.height + 3 * unit;
  for (const { input, height } of await caption(summary, accent, width - 8 * unit, unit)) {
    layers.push({ input, left: 4 * unit, top });
    top += height + 2 * unit;
  }
  return { layers, height: top + unit };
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

function caption(
  { messages, verdict, chosen }: Summary,
  accent: string,
  width: number,
  unit: number,
): Promise<Sprite[]> {
  const [previous, last] = [messages.at(-2), messages[messages.length - 1]];
  const names = chosen.slice(0, 4).map((object) => nameOfObject(object, 28));
  const list = names.length ? ` (${names.join(', ')}${chosen.length > names.length ? ', …' : ''})` : '';
  const faint = { size: 2.6 * unit, colour: colours.faint, width };
  return Promise.all([
    ...(previous ? [typeset(`${previous.role}: ${excerpt(previous.content, 200)}`, faint)] : []),
    typeset(`“${excerpt(last.content, 200)}”`, { size: 4 * unit, colour: colours.text, bold: true, width }),
    typeset(verdict + list, { size: 2.8 * unit, colour: accent, width }),
  ]);
}

async function typeset(
  text: string,
  style: { size: number; colour: string; bold?: boolean; width?: number },
): Promise<Sprite> {
  const { data, info } = await sharp({
    text: {
      text: `<span foreground="${style.colour}">${escapeMarkup(text)}</span>`,
      font: `${fontFamilies} ${style.bold ? 'Bold ' : ''}${Math.round(style.size)}`,
      width: style.width,
      wrap: 'word-char',
      dpi: 72,
      rgba: true,
    },
  })
    .png()
    .toBuffer({ resolveWithObject: true });
  return { input: data, width: info.width, height: info.height };
}
