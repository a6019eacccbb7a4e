import { chooseVariant } from '@deixis/kernels';
import type { AdapterDescription, Runtime } from '@deixis/runtime';
import { type CallOptions, callJobs, shapeCallJob } from './call-rows.js';
import { type Ceilings, measureCeilings, type Rates, ratesOf } from './ceilings.js';
import { type KernelRow, kernelJob, kernelJobs } from './kernel-rows.js';
import { type Job, type RunOptions, runJobs } from './options.js';
import type { Entry } from './rows.js';
import { shadersRunBy } from './shaders.js';
import { checkAffordable, suiteOf, type TypedShape } from './shapes.js';
import { compileUserKernel, type UserKernel } from './user-kernel.js';
import { PEER_SHAPES } from './workloads/index.js';

export type ReportEntry = Entry & Partial<Rates>;
export type ReportRow = Omit<KernelRow, 'entries'> & { entries: ReportEntry[] };

export interface BenchReport {
  version: 1;
  adapter: AdapterDescription;
  /** What timed the kernel rows. Call rows are always timed by the wall clock. */
  timer: 'timestamps' | 'wall clock';
  /** How the choice of variants differed from the selection table's, in words. */
  choices: string[];
  ceilings: Ceilings;
  rows: ReportRow[];
  /** How many of our own entries, or a user's, were wrong or did not run. A peer's fault does not count. */
  failed: number;
}

export interface BenchOptions extends RunOptions, CallOptions {
  /** Rows to run in place of the built-in ones. */
  shapes?: TypedShape[];
  /** Races beside the variants, on each of `shapes`. */
  kernel?: UserKernel;
  /** Adds to each row the WGSL that ran. */
  wgsl?: boolean;
  /** From an earlier `measureCeilings`. */
  ceilings?: Ceilings;
}

/** Takes `kernel=variant`, or `hardware` for all that a hardware GPU would run. Call it before the first launch. */
export function forceVariants(rt: Runtime, choices: string[]): void {
  for (const choice of choices) {
    const [name, variant] = choice.split('=');
    if (choice === 'hardware') rt.target.adapterClass = 'hardware';
    else if (!variant) throw new Error(`Write the variant "${choice}" as KERNEL=VARIANT, such as matmul=split-k.`);
    else {
      const { kernel, cases } = suiteOf(name);
      // Throws on an unknown variant now, not in the middle of a row.
      chooseVariant(kernel, cases[0].problem, rt.target, variant);
      rt.variants = { ...rt.variants, [name]: variant };
    }
  }
}

function describeChoices(rt: Runtime): string[] {
  return [
    ...(rt.adapter.software && rt.target.adapterClass === 'hardware' ? ["a hardware GPU's variants"] : []),
    ...Object.entries(rt.variants).map(([kernel, variant]) => `${kernel}=${variant}`),
    ...(rt.tuning ? ['a tuning table'] : []),
  ];
}

function withShaders(rt: Runtime, job: Job<KernelRow>): Job<KernelRow> {
  async function run(): Promise<KernelRow> {
    const rows: KernelRow[] = [];
    const shaders = await shadersRunBy(rt, async () => rows.push(await job.run()));
    return { shaders, ...rows[0] };
  }
  return { ...job, run };
}

async function shapeJobs(rt: Runtime, shapes: TypedShape[], options: BenchOptions): Promise<Job<KernelRow>[]> {
  const { kernel, wgsl, full, peers } = options;
  const jobs: Job<KernelRow>[] = [];
  for (const shape of shapes) {
    if (!full) checkAffordable(shape, rt.adapter.software);
    const guest = kernel && { name: kernel.name, bind: await compileUserKernel(rt.device, kernel, shape) };
    jobs.push(kernelJob(rt, suiteOf(shape.kernel), shape, { guest, wgsl }));
    if (!peers?.length) continue;
    const call = shapeCallJob(rt, shape, options);
    if (!call) throw new Error(`The peers run ${PEER_SHAPES}; they do not run ${shape.kernel} ${shape.name}.`);
    jobs.push(call);
  }
  return jobs;
}

export async function runBenchmarks(rt: Runtime, options: BenchOptions = {}): Promise<BenchReport> {
  const { shapes, kernel, wgsl } = options;
  if (kernel && !shapes?.length) throw new Error(`${kernel.name} needs a shape to run on.`);
  const jobs = shapes?.length
    ? await shapeJobs(rt, shapes, options)
    : [...kernelJobs(rt, { wgsl }), ...callJobs(rt, options)];
  const timed = await runJobs(wgsl ? jobs.map((job) => withShaders(rt, job)) : jobs, options);
  options.onProgress?.({ done: timed.length, total: timed.length, label: "This adapter's ceilings" });
  const ceilings = options.ceilings ?? (await measureCeilings(rt));
  const rows = timed.map((row) => ({
    ...row,
    entries: row.entries.map((entry) => ({ ...entry, ...(entry.ms && ratesOf(row, entry.ms.median, ceilings)) })),
  }));
  const faults = rows.flatMap(({ kind, entries }) =>
    entries.filter(({ ours, fault }) => fault && (ours || kind === 'kernel')),
  );
  const timer = rt.device.features.has('timestamp-query') ? 'timestamps' : 'wall clock';
  return {
    version: 1,
    adapter: rt.adapter,
    timer,
    choices: describeChoices(rt),
    ceilings,
    rows,
    failed: faults.length,
  };
}
