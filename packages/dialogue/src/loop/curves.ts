import { scaleLinear } from 'd3-scale';
import type { RunState } from './checkpoint.js';

type Point = [step: number, value: number];

const PANEL = { width: 320, height: 220, left: 52, right: 16, top: 32, bottom: 36 };
const PANELS_IN_A_ROW = 3;

function panel(title: string, points: Point[], steps: number, marked?: number): string {
  const values = points.map(([, value]) => value);
  const [right, bottom] = [PANEL.width - PANEL.right, PANEL.height - PANEL.bottom];
  const x = scaleLinear([0, steps], [PANEL.left, right]);
  const y = scaleLinear([Math.min(...values), Math.max(...values)], [bottom, PANEL.top]).nice(4);
  const [across, down] = [x, y].map((scale) => (value: number) => scale(value).toFixed(1));
  const label = (value: number): number => Number(value.toPrecision(4));
  const rules = y.ticks(4).map(
    (tick) => `<path d="M${PANEL.left} ${down(tick)}H${right}" stroke="#ddd"/>
<text x="${PANEL.left - 6}" y="${down(tick)}" dy="4" text-anchor="end">${label(tick)}</text>`,
  );
  const ticks = x
    .ticks(Math.min(4, steps))
    .map((tick) => `<text x="${across(tick)}" y="${bottom + 16}" text-anchor="middle">${tick}</text>`);
  const dot = ([step, value]: Point): string =>
    `<circle cx="${across(step)}" cy="${down(value)}" r="4" fill="#d1495b"><title>kept: ${label(value)}</title></circle>`;
  const line = points.map(([step, value]) => `${across(step)},${down(value)}`).join(' ');
  return [
    `<text x="${PANEL.left}" y="18" font-weight="bold">${title.replace(/[&<>]/g, ' ')}</text>`,
    `<text x="${right}" y="${bottom + 30}" text-anchor="end">step</text>`,
    ...rules,
    ...ticks,
    `<polyline points="${line}" fill="none" stroke="#00798c" stroke-width="1.5"/>`,
    ...points.filter(([step]) => step === marked).map(dot),
  ].join('\n');
}

/** An SVG of the loss and of each validation score. A dot marks the step whose weights were kept. */
export function plotCurves({ losses, validations, best }: RunState<Record<string, number>>, steps: number): string {
  const scores = Object.keys(validations[0]?.validation ?? {}).map((name) => {
    const points = validations.map(({ step, validation }): Point => [step, validation[name]]);
    const finite = points.filter(([, value]) => Number.isFinite(value));
    return panel(`validation ${name}`, finite, steps, best?.step);
  });
  const panels = [panel('training loss', losses, steps), ...scores].map((content, at) => {
    const [column, row] = [at % PANELS_IN_A_ROW, Math.floor(at / PANELS_IN_A_ROW)];
    return `<g transform="translate(${column * PANEL.width} ${row * PANEL.height})">\n${content}\n</g>`;
  });
  const width = Math.min(panels.length, PANELS_IN_A_ROW) * PANEL.width;
  const height = Math.ceil(panels.length / PANELS_IN_A_ROW) * PANEL.height;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="11">
<rect width="100%" height="100%" fill="white"/>
${panels.join('\n')}
</svg>
`;
}
