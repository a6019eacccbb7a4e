/** Operations from the user's own WGSL. */
import type { Kernel, Launch } from '@deixis/kernels';
import { record } from './tape.js';
import { checkUnpacked, Tensor } from './tensor.js';

export interface KernelDefinition<Input extends string, Output extends string, Param extends string> {
  /** For errors and profiles. */
  name: string;
  /** Each becomes an `array<f32>` or `array<i32>` of that name, as its tensor is. */
  inputs: readonly Input[];
  outputs: readonly Output[];
  /** Each becomes a member of `params`. */
  params?: Record<Param, 'u32' | 'f32'>;
  /** Defines `fn each(i: u32)`, which runs once for every `i` below `params.threads`. */
  wgsl: string;
}

/** `threads` is by default the size of the first output. */
export type CustomKernel<Operand extends string, Param extends string> = (
  args: Record<Operand, Tensor> & Record<Param, number> & { threads?: number },
) => void;

const WORKGROUP_SIZE = 64;
/** Bindings from 15 up are for textures and pages. */
const MOST_OPERANDS = 14;
const MOST_PARAMS = 63;

let definitions = 0;

/** The declarations follow the user's text, so that a compile error gives their own line. */
function completeSource(
  wgsl: string,
  params: Launch['shader']['params'],
  bindings: Launch['bindings'],
  types: string[],
): string {
  return `${wgsl}
struct Params { ${params.map(({ name, type }) => `${name}: ${type}`).join(', ')} }
@group(0) @binding(0) var<uniform> params: Params;
${bindings.map(({ name, binding, writable }, i) => `@group(0) @binding(${binding}) var<storage${writable ? ', read_write' : ''}> ${name}: array<${types[i]}>;`).join('\n')}
@compute @workgroup_size(${WORKGROUP_SIZE})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let i = id.y * groups.x * ${WORKGROUP_SIZE} + id.x;
  if (i < params.threads) { each(i); }
}`;
}

/** A function that queues the WGSL on tensors, like any built-in kernel: paged, profiled and replayed. */
export function defineKernel<Input extends string, Output extends string, Param extends string = never>(
  definition: KernelDefinition<Input, Output, Param>,
): CustomKernel<Input | Output, Param> {
  const { name, inputs, outputs, wgsl } = definition;
  const declared = Object.entries<'u32' | 'f32'>({ threads: 'u32', ...definition.params });
  const params = declared.map(([param, type], i) => ({ name: param, type, offset: 4 * i }));
  const bindings = [...inputs, ...outputs].map((operand, i) => ({
    name: operand,
    operand,
    binding: i + 1,
    writable: i >= inputs.length,
  }));
  if (outputs.length === 0 || bindings.length > MOST_OPERANDS || params.length > MOST_PARAMS + 1)
    throw new RangeError(`${name} needs an output, and may have ${MOST_OPERANDS} tensors and ${MOST_PARAMS} params`);
  // Two definitions may share a name, but never a pipeline.
  const id = definitions++;
  const shader = {
    name,
    params,
    source: ({ types }: { types: string[] }): string => completeSource(wgsl, params, bindings, types),
  };
  const kernel: Kernel<{ types: string[]; values: Record<string, number> }> = {
    name,
    variants: {
      custom: {
        plan: ({ types, values }) => {
          const workgroups = Math.ceil(values.threads / WORKGROUP_SIZE);
          return { launches: [{ shader, options: { id, types }, params: values, bindings, workgroups }] };
        },
      },
    },
  };

  return (args) => {
    const given = args as Record<string, unknown>;
    const operands: Record<string, Tensor> = {};
    for (const { operand } of bindings) {
      const tensor = given[operand];
      if (!(tensor instanceof Tensor)) throw new TypeError(`${name} needs the tensor "${operand}"`);
      checkUnpacked(name, tensor);
      operands[operand] = tensor;
    }
    const values: Record<string, number> = {};
    for (const { name: param, type } of params) {
      const value = param === 'threads' ? (args.threads ?? operands[outputs[0]].size) : given[param];
      if (typeof value !== 'number' || (type === 'u32' && value >>> 0 !== value))
        throw new TypeError(`${name} needs "${param}" as a ${type}; got ${value}`);
      values[param] = value;
    }
    for (const output of outputs) operands[output].memory.integers = undefined;
    const types = Object.values(operands).map(({ dtype }) => dtype);
    operands[outputs[0]].runtime.launch(kernel, { types, values }, operands);
  };
}

/** Returns `output`, and tells `valueAndGrad` how to get each input's gradient. `backward` may read any of them. */
export function withGradient<Output extends Tensor>(
  output: Output,
  inputs: Tensor[],
  backward: (grad: Tensor) => (Tensor | undefined)[],
): Output {
  return record(output, inputs, [...inputs, output], backward);
}
