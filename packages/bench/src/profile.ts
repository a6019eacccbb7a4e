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

/** Runs `work` once to warm up, and once more with each dispatch timed. */
export async function profileWork(rt: Runtime, name: string, work: () => Promise<unknown>): Promise<ProfileReport> {
  await work();
  const dispatches = await profile(rt, work);
  const spans = dispatches.map(({ kernel, variant, shader, problem, startNs, endNs }) => ({
    kernel,
    variant,
    shader,
    problem: describe(kernel, problem),
    startMs: startNs / 1e6,
    ms: Math.max(0, endNs - startNs) / 1e6,
  }));
  return {
    version: 1,
    adapter: rt.adapter,
    name,
    ms: spans.reduce((total, { ms }) => total + ms, 0),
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
      ...spans.map(({ kernel, startMs, ms, ...args }) => ({
        ...track,
        ph: 'X',
        cat: 'gpu',
        name: kernel,
        ts: 1e3 * startMs,
        dur: 1e3 * ms,
        args,
      })),
    ],
  };
}
