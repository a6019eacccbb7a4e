import { type Plan, pageBytesOf, planKernel, sourceOf } from '@deixis/kernels';
import type { KernelCall, Runtime } from '@deixis/runtime';

export interface ShaderText {
  variant: string;
  shader: string;
  code: string;
}

/** A plan's WGSL. The lengths of its operands, where known, say which are split into pages. */
export function shadersOf(
  { device }: Runtime,
  variant: string,
  { launches }: Plan,
  operands: Record<string, { length: number }> = {},
): ShaderText[] {
  const pageBytes = pageBytesOf(device);
  return launches.map((launch) => {
    const pages = launch.bindings.map(({ operand }) => Math.ceil((4 * (operands[operand]?.length ?? 0)) / pageBytes));
    return { variant, shader: launch.shader.name, code: sourceOf(launch, pages, pageBytes) };
  });
}

/** Runs `work`, and lists the distinct problems that it launched, by `keyOf`. */
export async function watchLaunches(
  rt: Runtime,
  work: () => unknown,
  keyOf = ({ kernel, problem }: KernelCall): string => kernel.name + JSON.stringify(problem),
): Promise<Map<string, KernelCall>> {
  const launched = new Map<string, KernelCall>();
  const { onLaunch } = rt;
  rt.onLaunch = (launch): void => {
    onLaunch?.(launch);
    launched.set(keyOf(launch), launch);
  };
  try {
    await work();
    return launched;
  } finally {
    rt.onLaunch = onLaunch;
  }
}

/** Runs `work`, and lists the distinct shaders that it launched. */
export async function shadersRunBy(rt: Runtime, work: () => unknown): Promise<ShaderText[]> {
  const texts = [...(await watchLaunches(rt, work)).values()].flatMap(({ kernel, problem, variant }) =>
    shadersOf(rt, variant, planKernel(kernel, problem, rt.target, variant)),
  );
  return [...new Map(texts.map((text) => [text.code, text])).values()];
}
