/** Operations from the user's own WGSL. */
import type { Kernel, Launch } from '@deixis/kernels';
import { checkOperandShape } from './ops/checks.js';
import { detach } from './ops/views.js';
import { record } from './tape.js';
import { checkUnpacked, Tensor } from './tensor.js';

type ParamType = 'u32' | 'i32' | 'f32';

export interface KernelDefinition<Input extends string, Output extends string, Param extends string> {
  /** For errors and profiles. */
  name: string;
  /** Each becomes an `array<f32>` or `array<i32>` of that name, as its tensor is. */
  inputs: readonly Input[];
  outputs: readonly Output[];
  /** Each becomes a member of `params`. */
  params?: Record<Param, ParamType>;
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
const FITS: Record<ParamType, (value: number) => boolean> = {
  u32: (value) => value >>> 0 === value,
  i32: (value) => value >> 0 === value,
  f32: () => true,
};

let definitions = 0;

/** The declarations follow the user's text, so that a compile error gives their own line. */
function completeSource(
  wgsl: string,
  params: [string, ParamType][],
  bindings: Launch['bindings'],
  types: string[],
): string {
  return `${wgsl}
struct Params { ${params.map(([name, type]) => `${name}: ${type}`).join(', ')} }
@group(0) @binding(0) var<uniform> params: Params;
${bindings.map(({ name, binding, writable }, i) => `@group(0) @binding(${binding}) var<storage${writable ? ', read_write' : ''}> ${name}: array<${types[i]}>;`).join('\n')}
@compute @workgroup_size(${WORKGROUP_SIZE})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let i = id.y * groups.x * ${WORKGROUP_SIZE} + id.x;
  if (i < params.threads) { each(i); }
}`;
}

/** WebGPU would refuse the whole submit, and with it other callers' work. */
function checkApart(kernel: string, operands: Record<string, Tensor>, outputs: readonly string[]): void {
  for (const output of outputs) {
    const [written] = operands[output].memory.blocks;
    for (const [other, { memory }] of Object.entries(operands)) {
      const [block] = memory.blocks;
      if (other === output || (outputs.includes(other) ? block !== written : block.buffer !== written.buffer)) continue;
      throw new Error(
        `${kernel}: "${other}" and the output "${output}" share a buffer. To work in place, read the output itself.`,
      );
    }
  }
}

/** A function that queues the WGSL on tensors, like any built-in kernel: paged, profiled and replayed. */
export function defineKernel<Input extends string, Output extends string, Param extends string = never>(
  definition: KernelDefinition<Input, Output, Param>,
): CustomKernel<Input | Output, Param> {
  const { name, inputs, outputs, wgsl } = definition;
  const declared = Object.entries<ParamType>({ threads: 'u32', ...definition.params });
  const params = declared.map(([param, type], i) => {
    if (!Object.hasOwn(FITS, type)) throw new TypeError(`${name}: "${param}" must be u32, i32 or f32; got ${type}`);
    // An i32 is written as the u32 with its bits.
    return { name: param, type: type === 'i32' ? 'u32' : type, offset: 4 * i } as const;
  });
  if (/^(?:(?!\/\/).)*\barrayLength\s*\(/m.test(wgsl))
    throw new Error(
      `${name}: arrayLength counts the buffer, which may be longer than its tensor. Pass the size in params.`,
    );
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
    source: ({ types }: { types: string[] }): string => completeSource(wgsl, declared, bindings, types),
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
    checkApart(name, operands, outputs);
    const values: Record<string, number> = {};
    for (const [param, type] of declared) {
      const value = param === 'threads' ? (args.threads ?? operands[outputs[0]].size) : given[param];
      if (typeof value !== 'number' || !FITS[type](value))
        throw new TypeError(`${name} needs "${param}" as ${type}; got ${value}`);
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
  // The tape tells tensors apart by identity, and an operation such as gradient reversal returns its input.
  const result = inputs.includes(output) ? (detach(output) as Output) : output;
  return record(result, inputs, [...inputs, output], (grad) => {
    const gradients = backward(grad);
    if (!Array.isArray(gradients) || gradients.length > inputs.length)
      throw new TypeError('withGradient: backward must return an array, with a gradient or undefined for each input');
    for (const [i, gradient] of gradients.entries())
      checkOperandShape('withGradient', `the gradient of input ${i}`, gradient, inputs[i].shape);
    return gradients;
  });
}
