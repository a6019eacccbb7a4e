import sharp from 'sharp';
import { percent } from '../io/format.js';
import type { Moment } from '../jobs/resolve.js';
import { type Layer, markedScene, paper } from './marks.js';
import { loadScene, type Scene } from './scene.js';
import { excerpt, nameOfObject, type Summary, summarise } from './summary.js';
import { type Sprite, typeset } from './typeset.js';

const colours = { text: '#ffffff', faint: '#a3acbd', ambiguous: '#ffc043', clear: '#4ade9b' };
const minimumWidth = 640;

interface Panel {
  layers: Layer[];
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
  return sharp({ create: { ...size, channels: 3, background: paper } })
    .composite(
      panels.flatMap(({ layers }, index) => layers.map((layer) => ({ ...layer, left: layer.left + index * stride }))),
    )
    .removeAlpha()
    .png()
    .toBuffer();
}

async function drawPanel(scene: Scene, summary: Summary, width: number, unit: number): Promise<Panel> {
  const accent = summary.ambiguous ? colours.ambiguous : colours.clear;
  const marks = summary.chosen.flatMap((object) =>
    object.box
      ? [{ box: object.box, label: `${nameOfObject(object, 28)}  ${percent(object.score)}`, colour: accent }]
      : [],
  );
  const layers = await markedScene(scene, marks, width, unit);
  let top = scene.height + 3 * unit;
  for (const { input, height } of await caption(summary, accent, width - 8 * unit, unit)) {
    layers.push({ input, left: 4 * unit, top });
    top += height + 2 * unit;
  }
  return { layers, height: top + unit };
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
