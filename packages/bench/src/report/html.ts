import type { BenchReport, ReportEntry, ReportRow } from '../benchmarks.js';
import { html, type Markup } from './markup.js';
import { roleOf, roofline } from './roofline.js';
import { absenceOf, COLUMNS, cellsOf, figure, notesOf, SOFTWARE_WARNING, titleOf } from './words.js';

const STYLE = html`
:root { color-scheme: light dark; --ink: #1c2330; --faint: #626d7e; --line: #e2e6ec; --paper: #fff; --ours: #1d66d4; --variant: #a3aebf; --peer: #e08a1e; --bad: #c22d2d; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf0; --faint: #99a4b5; --line: #2b3340; --paper: #14181f; --ours: #3b82ec; --variant: #667388; --bad: #ff7b72; } }
body { max-width: 1040px; margin: 2rem auto; padding: 0 1rem; font: 14px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); }
h1 { margin: 0; } h2 { margin: 2rem 0 .3rem; } p { margin: .3rem 0; color: var(--faint); } b { color: var(--ink); }
.warning { margin: 1rem 0; padding: .7rem 1rem; border: 2px solid var(--bad); border-radius: 6px; color: var(--bad); font-weight: 600; }
.ours { --role: var(--ours); } .variant { --role: var(--variant); } .peer { --role: var(--peer); }
.key { display: inline-block; width: .7em; height: .7em; margin: 0 .3em 0 .8em; border-radius: 50%; background: var(--role); }
svg { width: 100%; } text { font-size: 12px; fill: var(--faint); } .strong { fill: var(--ink); font-weight: 600; }
circle { fill: var(--role); stroke: var(--paper); } .number { font-size: 10px; font-weight: 600; fill: #fff; text-anchor: middle; }
.grid { stroke: var(--line); } .roof { fill: none; stroke: var(--ink); stroke-width: 2; } .under { fill: var(--ours); opacity: .05; }
.scroll, pre { overflow-x: auto; } pre { font-size: 12px; } summary { color: var(--faint); cursor: pointer; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
td, th { padding: .1rem .5rem; text-align: right; white-space: nowrap; } thead th { color: var(--faint); font-weight: 400; }
tbody th { padding: .9rem 0 .2rem; border-bottom: 1px solid var(--line); text-align: left; } tbody th span { margin-right: .5em; color: var(--faint); }
td:first-child, .note { text-align: left; } .note { white-space: normal; color: var(--faint); } .fault { color: var(--bad); } tr.ours { font-weight: 600; }
.bar { width: 30%; min-width: 8rem; } .bar div { height: .85em; min-width: 2px; border-radius: 2px; background: var(--role); }
@media (max-width: 640px) { td, th { padding-inline: .25rem; } td:first-child, tbody th, .note { white-space: normal; overflow-wrap: anywhere; } .bar { width: 35%; min-width: 0; } tr > :nth-child(n + 4) { display: none; } }
`;

function entryRow(entry: ReportEntry, row: ReportRow, columns: number): Markup {
  const quickest = Math.min(...row.entries.map(({ ms }) => ms?.median ?? Number.POSITIVE_INFINITY));
  const cells = entry.ms
    ? [
        html`<td class="bar"><div style="width: ${(100 * quickest) / entry.ms.median}%"></div></td>`,
        cellsOf(entry, row)
          .slice(0, columns)
          .map((cell) => html`<td>${cell}</td>`),
      ]
    : html`<td class="note ${!entry.skipped && 'fault'}" colspan="${columns + 1}">${absenceOf(entry)}</td>`;
  return html`<tr class="${roleOf(entry, row)}"><td>${entry.name}${entry.ours && ' *'}</td>${cells}</tr>\n`;
}

function section(title: string, kind: ReportRow['kind'], rows: ReportRow[]): Markup | false {
  const columns = kind === 'call' ? COLUMNS : COLUMNS.slice(0, -1);
  const bodies = rows.map(
    (row, i) =>
      row.kind === kind &&
      html`<tbody id="row-${i + 1}"><tr><th colspan="${columns.length + 2}"><span>${i + 1}</span>${titleOf(row)}</th></tr>
${row.entries.map((entry) => entryRow(entry, row, columns.length))}</tbody>`,
  );
  return (
    bodies.some(Boolean) &&
    html`<h2>${title}</h2><div class="scroll" tabindex="0" role="region" aria-label="${title}"><table><thead><tr><th></th><th class="note">speed: longer is faster</th>
${columns.map((column) => html`<th>${column}</th>`)}</tr></thead>${bodies}</table></div>`
  );
}

/** One page, with no script and nothing to fetch. */
export function reportPage(report: BenchReport): string {
  const { adapter, ceilings } = report;
  const rows = report.rows.toSorted((a, b) => Number(a.kind === 'kernel') - Number(b.kind === 'kernel'));
  const plot = roofline({ ...report, rows });
  const shaders = rows.flatMap(({ name, shaders = [] }) =>
    shaders.map(
      ({ variant, shader, code }) =>
        html`<details><summary>${name}: ${variant} (${shader}.wgsl)</summary><pre tabindex="0">${code}</pre></details>`,
    ),
  );
  return html`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Deixis on ${adapter.name}</title><style>${STYLE}</style>
<h1>Deixis benchmarks</h1>
<p><b>${adapter.name}</b>. Measured ceilings: <b>${figure(ceilings.gflops)} GFLOP/s</b> in f32, and <b>${figure(ceilings.gbps)} GB/s</b>.</p>
${adapter.software && html`<div class="warning">${SOFTWARE_WARNING.join(' ')}</div>`}
${
  plot &&
  html`<h2>Roofline</h2><p>Rows that count their operations, numbered as below.<span class="key ours"></span>what Deixis runs
<span class="key variant"></span>other variants<span class="key peer"></span>peers</p>${plot}`
}
${section('Library calls', 'call', rows)}
${section('Kernels', 'kernel', rows)}
<h2>Notes</h2>${notesOf(report).map((note) => html`<p>${note}</p>`)}
${shaders.length > 0 && html`<h2>WGSL</h2>${shaders}`}
</html>
`.text;
}
