import { type AdapterDescription, profile, type Runtime } from '@deixis/runtime';

/** One dispatch. Its times count from the first dispatch's start. */
export interface Span {
  kernel: string;
  variant: string;
  shader: string;
  problem: string;
  startMs: number;
  ms: number;
}

export interface Tally {
  name: string;
  dispatches: number;
  ms: number;
}

export interface ProfileReport {
  version: 1;
  adapter: AdapterDescription;
  name: string;
  /** The sum of the dispatches, without the gaps between them. */
  ms: number;
  /** The longest first. */
  kernels: Tally[];
  problems: Tally[];
  spans: Span[];
}

const BUDGET_MS = 2000;
const MOST_RUNS = 9;

function describe(kernel: string, problem: unknown): string {
  const fields = Object.entries(problem as object)
    .filter(([, value]) => value)
    .map(([name, value]) => (value === true ? name : `${name}=${JSON.stringify(value).replaceAll('"', '')}`));
  return [kernel, ...fields].join(' ');
}

function tally(spans: Span[], nameOf: (span: Span) => string): Tally[] {
  const tallies = new Map<string, Tally>();
  for (const span of spans) {
    const name = nameOf(span);
    const { dispatches = 0, ms = 0 } = tallies.get(name) ?? {};
    tallies.set(name, { name, dispatches: dispatches + 1, ms: ms + span.ms });
  }
  return [...tallies.values()].sort((a, b) => b.ms - a.ms);
}

function totalOf(spans: Span[]): number {
  return spans.reduce((total, { ms }) => total + ms, 0);
}

async function spansOf(rt: Runtime, work: () => Promise<unknown>): Promise<Span[]> {
  return (await profile(rt, work)).map(({ problem, startNs, endNs, ...names }) => ({
    ...names,
    problem: describe(names.kernel, problem),
    startMs: startNs / 1e6,
    ms: Math.max(0, endNs - startNs) / 1e6,
  }));
}

/** Runs `work` once to warm up, then a few times with each dispatch timed, and reports the quickest run. */
export async function profileWork(rt: Runtime, name: string, work: () => Promise<unknown>): Promise<ProfileReport> {
  await work();
  const deadline = performance.now() + BUDGET_MS;
  const runs: Span[][] = [];
  do runs.push(await spansOf(rt, work));
  while (runs.length < MOST_RUNS && performance.now() < deadline);
  const [spans] = runs.sort((a, b) => totalOf(a) - totalOf(b));
  return {
    version: 1,
    adapter: rt.adapter,
    name,
    ms: totalOf(spans),
    kernels: tally(spans, ({ kernel, variant }) => `${kernel} ${variant}`),
    problems: tally(spans, ({ problem }) => problem),
    spans,
  };
}

/** Chrome's JSON trace format, which Perfetto opens. Its unit is the microsecond. */
export function traceOf({ adapter, name, spans }: ProfileReport): { traceEvents: object[] } {
  const track = { pid: 1, tid: 1 };
  return {
    traceEvents: [
      { ...track, ph: 'M', name: 'process_name', args: { name: adapter.name } },
      { ...track, ph: 'M', name: 'thread_name', args: { name } },
      ...spans.map(({ kernel, startMs, ms, ...args }, i) => ({
        ...track,
        ph: 'X',
        cat: 'gpu',
        name: kernel,
        ts: 1e3 * startMs,
        // A GPU may overlap passes, and Perfetto drops a slice that runs into the next.
        dur: 1e3 * Math.max(0, Math.min(ms, (spans[i + 1]?.startMs ?? Number.POSITIVE_INFINITY) - startMs - 2e-6)),
        args,
      })),
    ],
  };
}
