import type { Binding, Param, Shader } from './shader.js';
import type { Target } from './target.js';

/** One dispatch, as plain data. */
export interface Launch {
  shader: { name: string; params: readonly Param[]; source(options: object): string };
  options: object;
  params: Record<string, number | number[]>;
  /** The bindings in use, each with the name of the operand or scratch buffer that it takes. */
  bindings: (Binding & { operand: string })[];
  /** Bound at 15, as `layout` says. */
  texture?: { texture: GPUTexture; layout: Pick<GPUBindGroupLayoutEntry, 'texture' | 'storageTexture'> };
  workgroups: number;
  /** Folds the workgroups into at least this many rows, which lets a small check reach the folded grid. */
  gridRows?: number;
}

/** How to solve one problem: dispatches in order, and the temporary buffers that they share, sized in bytes. */
export interface Plan {
  launches: Launch[];
  scratch?: Record<string, number>;
}

export interface Variant<Problem> {
  /** Left out if the variant solves every problem on every device. */
  supports?(problem: Problem, target: Target): boolean;
  plan(problem: Problem, target: Target): Plan;
}

export interface Kernel<Problem> {
  name: string;
  variants: Record<string, Variant<Problem>>;
  /** This kernel's entry in the selection table. Left out if there is one variant. */
  choose?(problem: Problem, target: Target): string;
}

export interface LaunchSpec<Options, Name extends string, Params> {
  options?: Options;
  params: Params;
  /** A binding takes the operand of its own name, unless it is given another here, or `false` to leave it unbound. */
  operands?: Partial<Record<Name, string | boolean>>;
  workgroups: number;
}

export function launch<Options extends object, Name extends string, Params extends Launch['params']>(
  shader: Shader<Options, Name, Params>,
  { options, params, operands, workgroups }: NoInfer<LaunchSpec<Options, Name, Params>>,
): Launch {
  const bindings: Launch['bindings'] = [];
  for (const { name, binding, writable } of shader.bindings) {
    const operand = operands?.[name] ?? true;
    if (operand !== false) bindings.push({ name, binding, writable, operand: operand === true ? name : operand });
  }
  return { shader, options: options ?? {}, params, bindings, workgroups };
}

/** The variants that can solve this problem on this target. */
export function usableVariants<Problem>(kernel: Kernel<Problem>, problem: Problem, target: Target): string[] {
  return Object.keys(kernel.variants).filter((name) => kernel.variants[name].supports?.(problem, target) ?? true);
}

/** `forced` wins wherever it can solve the problem; elsewhere the selection table decides. */
export function chooseVariant<Problem>(
  kernel: Kernel<Problem>,
  problem: Problem,
  target: Target,
  forced?: string,
): string {
  if (forced !== undefined) {
    if (!Object.hasOwn(kernel.variants, forced)) {
      throw new Error(`${kernel.name} has no variant "${forced}"; it has ${Object.keys(kernel.variants).join(', ')}`);
    }
    if (usableVariants(kernel, problem, target).includes(forced)) return forced;
  }
  return kernel.choose?.(problem, target) ?? Object.keys(kernel.variants)[0];
}

export function planKernel<Problem>(kernel: Kernel<Problem>, problem: Problem, target: Target, forced?: string): Plan {
  const { launches, scratch } = kernel.variants[chooseVariant(kernel, problem, target, forced)].plan(problem, target);
  return { launches: launches.filter(({ workgroups }) => workgroups > 0), scratch };
}
