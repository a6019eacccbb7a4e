import { planKernel, usableVariants } from '@deixis/kernels';
import {
  type Binder,
  type Case,
  expectationOf,
  inputsOf,
  prepareTrial,
  Random,
  type Suite,
  suites,
  type Trial,
} from '@deixis/kernels/testing';
import type { Runtime } from '@deixis/runtime';
import type { Job } from './options.js';
import { type Entry, type Row, race } from './rows.js';
import { type ShaderText, shadersOf } from './shaders.js';

export interface KernelRow extends Row {
  /** The result was checked on a sample of its rows. */
  sampled?: true;
  shaders?: ShaderText[];
}

export interface KernelRowOptions {
  /** A kernel from outside, to race beside the variants. */
  guest?: { name: string; bind: Binder };
  wgsl?: boolean;
  budgetMs?: number;
}

const ROW_BUDGET_MS = 2500;

export function raceTrials(
  trials: { name: string; ours: boolean; prepare(): Promise<Trial> }[],
  budgetMs?: number,
): Promise<Entry[]> {
  const contenders = trials.map(({ name, ours, prepare }) => ({
    name,
    ours,
    prepare: () => prepare().then(({ check, time, destroy }) => ({ check, run: time, dispose: destroy })),
  }));
  return race(contenders, { budgetMs });
}

/** Checks, then times, every variant that can solve the case. */
export async function raceVariants(
  rt: Runtime,
  suite: Suite,
  testCase: Case<unknown>,
  { guest, wgsl, budgetMs = ROW_BUDGET_MS }: KernelRowOptions = {},
): Promise<KernelRow> {
  const { kernel } = suite;
  const { problem } = testCase;
  const inputs = inputsOf(suite, testCase, new Random(1));
  const expected = expectationOf(suite, problem, inputs);
  const chosen = rt.variantFor(kernel, problem);
  const variants = usableVariants(kernel, problem, rt.target);
  const plans = variants.map((name) => ({ name, bind: planKernel(kernel, problem, rt.target, name) }));
  const trials = [...plans, ...(guest ? [guest] : [])].map(({ name, bind }) => ({
    name,
    ours: name === chosen,
    prepare: () => prepareTrial(rt.device, bind, inputs, expected),
  }));
  const words = [...Object.values(inputs), ...Object.values(expected)].reduce((total, { length }) => total + length, 0);
  const operands = { ...inputs, ...expected };
  return {
    name: `${kernel.name} ${testCase.name}`,
    kind: 'kernel',
    ...(suite.flops && { flops: suite.flops(problem) }),
    bytes: suite.bytes?.(problem) ?? 4 * words,
    entries: await raceTrials(trials, budgetMs),
    ...(Object.values(expected).some((output) => 'rows' in output) && { sampled: true }),
    ...(wgsl && { shaders: plans.flatMap(({ name, bind }) => shadersOf(rt, name, bind, operands)) }),
  };
}

export function kernelJob(rt: Runtime, suite: Suite, testCase: Case<unknown>, options: KernelRowOptions): Job<Row> {
  return { name: `${suite.kernel.name} ${testCase.name}`, run: () => raceVariants(rt, suite, testCase, options) };
}

/** A row for each benchmark case. */
export function kernelJobs(rt: Runtime, options: KernelRowOptions): Job<Row>[] {
  return suites.flatMap((suite) =>
    suite.cases.filter(({ benchmark }) => benchmark).map((testCase) => kernelJob(rt, suite, testCase, options)),
  );
}
