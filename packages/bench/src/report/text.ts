import type { AdapterDescription } from '@deixis/runtime';
import type { Comparison } from '../baseline.js';
import type { BenchReport, ReportRow } from '../benchmarks.js';
import type { CheckReport } from '../checks.js';
import type { ProfileReport, Tally } from '../profile.js';
import type { Tuned } from '../tune.js';
import { absenceOf, COLUMNS, cellsOf, figure, notesOf, percent, SOFTWARE_WARNING, titleOf } from './words.js';

const WIDTHS = [8, 14, 8, 7, 11, 7, 0];
const PROBLEMS_SHOWN = 10;

function adapterLine({ name, software }: AdapterDescription): string {
  return `Adapter: ${name}${software ? ' (SOFTWARE: it runs on the CPU)' : ''}`;
}

function softwareBanner({ software }: AdapterDescription): string[] {
  const rule = '!'.repeat(90);
  return software ? [rule, ...SOFTWARE_WARNING.map((line) => `!! ${line}`), rule] : [];
}

export function formatChecks({ adapter, results, failed }: CheckReport): string {
  const variants = new Map<string, { cases: number; error: number; faults: string[] }>();
  for (const result of results) {
    const name = `${result.kernel} ${result.variant}`;
    const tally = variants.get(name) ?? { cases: 0, error: 0, faults: [] };
    variants.set(name, tally);
    tally.cases++;
    tally.error = Math.max(tally.error, result.error);
    if (result.fault) tally.faults.push(`      ${result.case}: ${result.fault}`);
  }
  const lines = [...variants].flatMap(([name, { cases, error, faults }]) => [
    `${faults.length ? 'FAIL' : 'ok  '}  ${name.padEnd(40)} ${String(cases).padStart(3)} cases, worst error ${error.toExponential(1)}`,
    ...faults,
  ]);
  return [
    adapterLine(adapter),
    '',
    ...lines,
    '',
    `${results.length - failed} of ${results.length} checks passed.`,
  ].join('\n');
}

function tableLine(label: string, cells: string[]): string {
  return [label, ...cells.map((cell, i) => (WIDTHS[i] ? cell.padStart(WIDTHS[i]) : ` ${cell}`))].join(' ').trimEnd();
}

function rowLines(row: ReportRow, nameWidth: number): string[] {
  const entries = row.entries.map((entry) => {
    const label = `  ${entry.ours ? '*' : ' '} ${entry.name.padEnd(nameWidth)}`;
    return entry.ms ? tableLine(label, cellsOf(entry, row)) : `${label} ${absenceOf(entry)}`;
  });
  return ['', titleOf(row), ...entries];
}

function shaderLines({ name, shaders = [] }: ReportRow): string[] {
  return shaders.flatMap(({ variant, shader, code }) => [`// ===== ${name}: ${variant} (${shader}.wgsl)`, code]);
}

export function formatBenchmarks(report: BenchReport): string {
  const { adapter, ceilings, rows } = report;
  const nameWidth = Math.max(...rows.flatMap(({ entries }) => entries.map(({ name }) => name.length)));
  return [
    ...rows.flatMap(shaderLines),
    adapterLine(adapter),
    `Ceilings: ${figure(ceilings.gflops)} GFLOP/s in f32, ${figure(ceilings.gbps)} GB/s`,
    '',
    tableLine(' '.repeat(4 + nameWidth), rows.some(({ kind }) => kind === 'call') ? COLUMNS : COLUMNS.slice(0, -1)),
    ...rows.flatMap((row) => rowLines(row, nameWidth)).slice(1),
    '',
    ...notesOf(report),
    ...softwareBanner(adapter),
  ].join('\n');
}

export function formatComparison({ changes, slower, ceilingRatio }: Comparison): string {
  const moved = changes.filter(({ verdict }) => verdict !== 'same');
  return [
    `Against the baseline: ${slower} slower, ${moved.length - slower} faster, ${changes.length - moved.length} within the noise.`,
    ...moved.map(
      ({ row, entry, beforeMs, afterMs, verdict }) =>
        `  ${verdict === 'slower' ? 'SLOWER' : verdict}  ${row}, ${entry}: ${figure(beforeMs)} → ${figure(afterMs)} ms`,
    ),
    `The arithmetic ceiling is ${percent(ceilingRatio)} of the baseline's; far from 100%, the machine's load has changed.`,
  ].join('\n');
}

export function formatTuning(adapter: AdapterDescription, tuned: Tuned[]): string {
  const lines = tuned.flatMap(({ key, before, after, entries }) => {
    const timed = (variant: string): string => {
      const ms = entries.find(({ name }) => name === variant)?.ms;
      return ms ? `${variant} ${figure(ms.median)} ms` : variant;
    };
    const faults = entries.filter(({ fault }) => fault).map((entry) => `    ${entry.name} ${absenceOf(entry)}`);
    return [key, `    ${before === after ? `keeps ${timed(after)}` : `${timed(before)} → ${timed(after)}`}`, ...faults];
  });
  const changed = tuned.filter(({ before, after }) => before !== after).length;
  return [adapterLine(adapter), '', ...lines, '', `${changed} of ${tuned.length} problems changed variant.`].join('\n');
}

export function formatProfile({ adapter, name, ms: total, kernels, problems, spans }: ProfileReport): string {
  const line = (time: string, share: string, count: string, label: string): string =>
    `${time.padStart(9)} ${share.padStart(6)} ${count.padStart(11)}  ${label}`;
  const table = (title: string, tallies: Tally[]): string[] => [
    '',
    line('ms', 'share', 'dispatches', title),
    ...tallies.map(({ name, ms, dispatches }) => line(figure(ms), percent(ms / total || 0), String(dispatches), name)),
  ];
  return [
    adapterLine(adapter),
    `${name}: ${figure(total)} ms in ${spans.length} dispatches, each timed in a pass of its own`,
    ...table('kernel and variant', kernels),
    ...table('the longest problems', problems.slice(0, PROBLEMS_SHOWN)),
    ...softwareBanner(adapter),
  ].join('\n');
}
