import { scaleLog } from 'd3-scale';
import type { BenchReport, ReportEntry, ReportRow } from '../benchmarks.js';
import { html, type Markup } from './markup.js';
import { figure } from './words.js';

const [WIDTH, HEIGHT] = [960, 440];
const [LEFT, RIGHT, TOP, BOTTOM] = [56, WIDTH - 16, 16, HEIGHT - 44];

interface Point {
  /** The row's number in the report. */
  number: number;
  row: ReportRow;
  entry: ReportEntry;
  intensity: number;
  gflops: number;
}

/** What colours an entry, in the plot and in the bars. */
export function roleOf({ ours }: ReportEntry, { kind }: ReportRow): 'ours' | 'variant' | 'peer' {
  if (ours) return 'ours';
  return kind === 'kernel' ? 'variant' : 'peer';
}

function pointsOf(rows: ReportRow[]): Point[] {
  return rows.flatMap((row, i) =>
    row.entries.flatMap((entry) => {
      const { gflops, gbps } = entry;
      return gflops && gbps ? [{ number: i + 1, row, entry, intensity: gflops / gbps, gflops }] : [];
    }),
  );
}

/** GFLOP/s against operations per byte, under the two ceilings. Left out if no row counts its operations. */
export function roofline({ rows, ceilings }: BenchReport): Markup | undefined {
  const points = pointsOf(rows).sort((a, b) => Number(a.entry.ours) - Number(b.entry.ours));
  if (points.length === 0) return undefined;
  const ridge = ceilings.gflops / ceilings.gbps;
  const intensities = [ridge / 3, ridge * 3, ...points.map(({ intensity }) => intensity)];
  const [least, most] = [Math.min(...intensities) / 1.5, Math.max(...intensities) * 1.5];
  const rates = [least * ceilings.gbps, ceilings.gflops, ...points.map(({ gflops }) => gflops)];
  const x = scaleLog([least, most], [LEFT, RIGHT]);
  const y = scaleLog([Math.min(...rates) / 1.5, Math.max(...rates) * 1.6], [BOTTOM, TOP]);
  const ticksOf = (scale: typeof x): number[] => scale.ticks(20).filter((tick) => /^[125]e/.test(tick.toExponential()));
  const [start, corner] = [
    [x(least), y(least * ceilings.gbps)],
    [x(ridge), y(ceilings.gflops)],
  ];
  const slope = (180 / Math.PI) * Math.atan2(corner[1] - start[1], corner[0] - start[0]);
  const roof = html`M${start[0]},${start[1]}L${corner[0]},${corner[1]}H${RIGHT}`;

  const dots = points.map(({ number, row, entry, intensity, gflops }) => {
    const [left, top] = [x(intensity), y(gflops)];
    return html`<a href="#row-${number}"><title>${row.name}, ${entry.name}: ${figure(gflops)} GFLOP/s</title>
<circle class="${roleOf(entry, row)}" cx="${left}" cy="${top}" r="${entry.ours ? 9 : 4}"/>
${entry.ours && html`<text class="number" x="${left}" y="${top + 3.5}">${number}</text>`}</a>`;
  });
  return html`<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Roofline plot">
${ticksOf(x).map((tick) => html`<path class="grid" d="M${x(tick)},${TOP}V${BOTTOM}"/><text x="${x(tick)}" y="${BOTTOM + 16}" text-anchor="middle">${String(tick)}</text>`)}
${ticksOf(y).map((tick) => html`<path class="grid" d="M${LEFT},${y(tick)}H${RIGHT}"/><text x="${LEFT - 6}" y="${y(tick) + 4}" text-anchor="end">${String(tick)}</text>`)}
<path class="under" d="${roof}V${BOTTOM}H${LEFT}Z"/><path class="roof" d="${roof}"/>
<text class="strong" x="${RIGHT - 4}" y="${corner[1] - 8}" text-anchor="end">arithmetic, ${figure(ceilings.gflops)} GFLOP/s</text>
<text class="strong" transform="translate(${corner[0]},${corner[1]}) rotate(${slope})" x="-12" y="-8" text-anchor="end">memory, ${figure(ceilings.gbps)} GB/s</text>
<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 6}" text-anchor="middle">operations per byte of operands</text>
<text transform="translate(12,${(TOP + BOTTOM) / 2}) rotate(-90)" text-anchor="middle">GFLOP/s</text>
${dots}</svg>`;
}
