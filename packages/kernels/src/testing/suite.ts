import type { Kernel } from '../core/plan.js';
import type { Random } from './random.js';

export type Inputs = Record<string, Float32Array | Int32Array>;
/** References also take float64 inputs, for finite differences. */
export type Values = Record<string, ArrayLike<number>>;
/** Integer results are compared exactly, and floats within a tolerance. */
export type Outputs = Record<string, Float64Array | Int32Array>;

export interface Case<Problem> {
  name: string;
  problem: Problem;
  /** Replaces some of the suite's random inputs. */
  inputs?(random: Random): Inputs;
  /** A case that `deixis bench` times. These are too large for the quick checks. */
  benchmark?: boolean;
  /** It has so many workgroups that a software adapter checks only the variant that it would choose. */
  huge?: boolean;
  /** It runs split into small pages. */
  paged?: boolean;
}

/** One definition of a kernel's cases, for both checks and benchmarks. */
export interface Suite<Problem = unknown> {
  kernel: Kernel<Problem>;
  cases: Case<Problem>[];
  inputs(problem: Problem, random: Random): Inputs;
  /** In float64. An operand that is an input too is updated in place. */
  reference(problem: Problem, inputs: Inputs): Outputs;
  /** Left out where memory traffic is the measure. */
  flops?(problem: Problem): number;
  /** The least memory traffic. Left out where it is every input and output once. */
  bytes?(problem: Problem): number;
}

export function inputsOf<Problem>(suite: Suite<Problem>, { problem, inputs }: Case<Problem>, random: Random): Inputs {
  return { ...suite.inputs(problem, random), ...inputs?.(random) };
}

export function tabulate(size: number, value: (index: number) => number): Float64Array {
  const values = new Float64Array(size);
  for (let i = 0; i < size; i++) values[i] = value(i);
  return values;
}

export function sumOver(size: number, term: (index: number) => number): number {
  let total = 0;
  for (let i = 0; i < size; i++) total += term(i);
  return total;
}
