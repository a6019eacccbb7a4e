import type { BenchReport, ReportEntry, ReportRow } from '../benchmarks.js';

export const SOFTWARE_WARNING = [
  "SOFTWARE ADAPTER: this ran on the CPU. The figures say little about a GPU's.",
  'No peer tunes its shaders for one, and without a GPU a WebAssembly runtime is faster.',
];

export function figure(value: number): string {
  return value >= 99.95 ? value.toFixed(0) : value.toPrecision(3);
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

function spreadOf({ ms }: ReportEntry): string {
  if (!ms) return '';
  if (ms.cold) return 'one cold run';
  return ms.samples === 1 ? 'one run' : `${figure(ms.min)}–${figure(ms.max)}`;
}

/** Its time over that of what Deixis runs. */
function ratioOf({ ours, ms }: ReportEntry, { entries }: ReportRow): string {
  const own = entries.find((entry) => entry.ours)?.ms;
  return ms && own && !ours ? `${figure(ms.median / own.median)}×` : '';
}

function countsOf({ counts }: ReportEntry): string {
  return counts ? [counts.dispatches, counts.submits, counts.bindGroups, counts.buffers].join('/') : '';
}

export function absenceOf({ fault, skipped }: ReportEntry): string {
  return skipped ? `skipped: ${skipped}` : `FAILED: ${fault}`;
}

export function titleOf({ name, sampled }: ReportRow): string {
  return sampled ? `${name} (checked on a sample of rows)` : name;
}

export const COLUMNS = ['ms', 'least–most', 'GFLOP/s', 'GB/s', 'of ceiling', 'time', 'calls'];

/** An entry's figures, under `COLUMNS`. */
export function cellsOf(entry: ReportEntry, row: ReportRow): string[] {
  const { ms, gflops, gbps, share, bound } = entry;
  const [median, ...rates] = [ms?.median, gflops, gbps].map((value) => (value ? figure(value) : ''));
  const ceiling = share ? `${percent(share)} ${bound === 'arithmetic' ? 'FMA' : 'mem'}` : '';
  return [median, spreadOf(entry), ...rates, ceiling, ratioOf(entry, row), countsOf(entry)];
}

export function notesOf({ timer, choices, rows }: BenchReport): string[] {
  const has = (kind: string): boolean => rows.some((row) => row.kind === kind);
  const kernelTimer = timer === 'timestamps' ? 'GPU timestamps' : 'the wall clock, as this device has no timestamps';
  return [
    'ms is the median. * is what Deixis runs, and "time" is a multiple of its time.',
    '"of ceiling" is the share of the nearer one: multiply-adds (FMA) or memory traffic (mem).',
    ...(rows.some(({ entries }) => entries.some(({ share = 0 }) => share > 1))
      ? ['Over 100%, the operands stayed in a cache, or the machine was busier while the ceilings were measured.']
      : []),
    ...(has('kernel') ? [`Kernels are timed by ${kernelTimer}.`] : []),
    ...(has('call')
      ? [
          'A "call" is timed by the wall clock, up to its result on the CPU.',
          '"calls" are the dispatches/submits/bind groups/buffers that one warm run makes.',
        ]
      : []),
    ...(choices.length > 0 ? [`Run with ${choices.join(', ')}.`] : []),
  ];
}
