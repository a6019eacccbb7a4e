import type { AdapterDescription } from '@deixis/runtime';
import type { BenchReport } from './benchmarks.js';
import type { CheckReport } from './checks.js';
import type { Entry, Row } from './rows.js';

function adapterLine({ name, software }: AdapterDescription): string {
  return `Adapter: ${name}${software ? ' (SOFTWARE: it runs on the CPU)' : ''}`;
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

function figure(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

function entryLine({ name, ours, ms, fault }: Entry, { flops, bytes, entries }: Row): string {
  const label = `  ${ours ? '*' : ' '} ${name.padEnd(34)}`;
  if (!ms) return `${label} FAILED: ${fault}`;
  const baseline = entries.find((entry) => entry.ours)?.ms?.median;
  const rate = flops
    ? `${figure(flops / ms.median / 1e6)} GFLOP/s`
    : `${figure((bytes ?? 0) / ms.median / 1e6)} GB/s   `;
  const spread = `(${figure(ms.min)}–${figure(ms.max)})`;
  const ratio = baseline && !ours ? `${figure(ms.median / baseline)}× the time` : '';
  return `${label} ${figure(ms.median).padStart(7)} ms ${spread.padEnd(17)} ${rate.padStart(15)}  ${ratio}`.trimEnd();
}

export function formatBenchmarks({ adapter, rows }: BenchReport): string {
  return [
    adapterLine(adapter),
    ...rows.flatMap((row) => ['', row.name, ...row.entries.map((entry) => entryLine(entry, row))]),
    '',
    'Median (least–most). * is what Deixis runs on this adapter. A "call" includes reading the result back.',
    ...(adapter.software
      ? ['These figures say little about a GPU. No peer tunes its shaders for a software adapter.']
      : []),
  ].join('\n');
}
