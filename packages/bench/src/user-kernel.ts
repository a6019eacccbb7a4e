import { BufferUsage } from '@deixis/kernels';
import type { Binder } from '@deixis/kernels/testing';
import type { WgslReflect } from 'wgsl_reflect';
import type { TypedShape } from './shapes.js';

/** Somebody's own WGSL. `name` is its file's, for messages. */
export interface UserKernel {
  name: string;
  code: string;
}

type Variable = WgslReflect['uniforms'][number];

const COMPUTE_STAGE = 4;

/** The text after `// key:`, on a line of its own. */
export function directiveOf({ code }: UserKernel, key: 'shape' | 'grid'): string | undefined {
  return new RegExp(`^[ \\t]*//[ \\t]*${key}:(.*)$`, 'm').exec(code)?.[1].trim();
}

/** The numbers that a user's kernel can ask for by name. A flag is 1 or 0. */
function numbersOf({ kernel, problem }: TypedShape): Map<string, number> {
  const implied = { matmul: { batch: 1 }, attention: { scale: Number(problem.headSize) ** -0.5 } }[kernel];
  // A typed window, stride or padding is the same along both axes.
  const fields = Object.entries({ ...implied, ...problem }).map(
    ([name, value]) => [name, Number([value].flat()[0])] as const,
  );
  return new Map(fields.filter(([, value]) => !Number.isNaN(value)));
}

function numberNamed(numbers: Map<string, number>, name: string, place: string): number {
  const value = numbers.get(name);
  if (value !== undefined) return value;
  throw new Error(`${place} has "${name}", and this shape has only ${[...numbers.keys()].join(', ')}.`);
}

/** The workgroups along each axis. An axis is a product of sizes and numbers, then any divisors, and rounds up. */
function gridOf(kernel: UserKernel, shape: TypedShape): number[] {
  const axes = directiveOf(kernel, 'grid')?.split(',') ?? [];
  if (axes.length < 1 || axes.length > 3 || !axes.every((axis) => /^\s*\w+(\s*[*/]\s*\w+)*\s*$/.test(axis)))
    throw new Error(`${kernel.name} needs a line that counts its workgroups, such as "// grid: n / 16, m / 16".`);
  const numbers = numbersOf(shape);
  return axes.map((axis) => {
    const sides = { '*': 1, '/': 1 };
    for (const [, operator, term] of `*${axis}`.matchAll(/([*/])\s*(\w+)/g)) {
      const value = /^\d+$/.test(term) ? Number(term) : numberNamed(numbers, term, `The grid of ${kernel.name}`);
      sides[operator as '*' | '/'] *= value;
    }
    return Math.ceil(sides['*'] / sides['/']);
  });
}

/** The code less its comments and function bodies, in which wgsl_reflect refuses some valid expressions. */
function declarationsOf(code: string): string {
  let [kept, comments, braces, inFunction] = ['', 0, 0, false];
  let inLineComment = false;
  for (const [token] of code.matchAll(/\/\/|\/\*|\*\/|\w+|[\s\S]/g)) {
    if (inLineComment) inLineComment = !/[\r\n]/.test(token);
    else if (token === '/*') comments++;
    else if (comments > 0) comments -= Number(token === '*/');
    else if (token === '//') inLineComment = true;
    else {
      inFunction ||= token === 'fn';
      if (inFunction && token === '}') inFunction = --braces > 0;
      if (braces === 0) kept += token;
      if (inFunction && token === '{') braces++;
    }
  }
  return kept;
}

async function compile(device: GPUDevice, { name, code }: UserKernel): Promise<GPUShaderModule> {
  device.pushErrorScope('validation');
  const module = device.createShaderModule({ label: name, code });
  const [refusal, { messages }] = await Promise.all([device.popErrorScope(), module.getCompilationInfo()]);
  if (!refusal) return module;
  const lines = code.split(/\r\n|[\r\n]/);
  const errors = [...messages].filter(({ type }) => type === 'error');
  const texts = errors.map(({ lineNum, linePos, length, message }) => {
    if (lineNum === 0) return `${name}: ${message}`;
    const line = lines[lineNum - 1] ?? '';
    const marks = ' '.repeat(linePos - 1) + '^'.repeat(Math.max(1, Math.min(length, line.length - linePos + 1)));
    const [summary, ...detail] = message.trimEnd().split('\n');
    return [`${name}:${lineNum}:${linePos}: ${summary}`, `  ${line}`, `  ${marks}`, ...detail].join('\n');
  });
  throw new Error(texts.join('\n') || `${name}: ${refusal.message}`);
}

function uniformBytes({ name, size, members }: Variable, file: string, shape: TypedShape): ArrayBuffer {
  if (!members) throw new Error(`In ${file}, the uniform "${name}" must be a struct of sizes.`);
  const view = new DataView(new ArrayBuffer(16 * Math.ceil(size / 16)));
  const numbers = numbersOf(shape);
  for (const { name: member, offset, type } of members) {
    const value = numberNamed(numbers, member, `The uniform of ${file}`);
    if (type.name === 'f32') view.setFloat32(offset, value, true);
    else if (/^[ui]32$/.test(type.name) && Number.isInteger(value)) view.setUint32(offset, value, true);
    else throw new Error(`In ${file}, "${member}" is ${value}, so it cannot be a ${type.name}.`);
  }
  return view.buffer;
}

/** Compiles a user's kernel for one shape. Its storage buffers take the operands of their own names. */
export async function compileUserKernel(device: GPUDevice, kernel: UserKernel, shape: TypedShape): Promise<Binder> {
  const { name } = kernel;
  const module = await compile(device, kernel);
  const [x, y, z] = gridOf(kernel, shape);
  const most = device.limits.maxComputeWorkgroupsPerDimension;
  if ([x, y, z].some((count) => count < 1 || count > most))
    throw new Error(`The grid of ${name} is ${[x, y ?? 1, z ?? 1].join(' x ')}; each side must be 1 to ${most}.`);

  // @ts-expect-error The package's main file does not load as an ES module, and this one has no types.
  const reflection: { WgslReflect: typeof WgslReflect } = await import('wgsl_reflect/wgsl_reflect.module.js');
  const { storage, uniforms } = new reflection.WgslReflect(declarationsOf(kernel.code));
  const stray = [...storage, ...uniforms].find(({ group }) => group !== 0);
  if (stray) throw new Error(`In ${name}, "${stray.name}" must be in @group(0).`);
  const values = uniforms.map((uniform) => uniformBytes(uniform, name, shape));
  const entry = ({ binding }: Variable, type: GPUBufferBindingType): GPUBindGroupLayoutEntry => ({
    binding,
    visibility: COMPUTE_STAGE,
    buffer: { type },
  });
  const layout = device.createBindGroupLayout({
    entries: [
      ...storage.map((each) => entry(each, each.access === 'read_write' ? 'storage' : 'read-only-storage')),
      ...uniforms.map((each) => entry(each, 'uniform')),
    ],
  });
  const pipeline = await device
    .createComputePipelineAsync({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module },
    })
    .catch((error: Error) => {
      throw new Error(`Cannot compile ${name}: ${error.message}`);
    });

  return async (operands) => {
    const buffers = storage.map(({ name: operand }) => {
      if (!Object.hasOwn(operands, operand))
        throw new Error(`it binds "${operand}", and the operands are ${Object.keys(operands).join(', ')}`);
      if (operands[operand].length > 1) throw new Error(`"${operand}" is larger than this device can bind`);
      return operands[operand][0];
    });
    const owned = values.map((bytes) => {
      const buffer = device.createBuffer({ size: bytes.byteLength, usage: BufferUsage.UNIFORM | BufferUsage.COPY_DST });
      device.queue.writeBuffer(buffer, 0, bytes);
      return buffer;
    });
    const resources = [...buffers, ...owned];
    const entries = [...storage, ...uniforms].map(({ binding }, i) => ({
      binding,
      resource: { buffer: resources[i] },
    }));
    const group = device.createBindGroup({ layout, entries });
    return {
      encode(pass) {
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, group);
        pass.dispatchWorkgroups(x, y ?? 1, z ?? 1);
      },
      destroy() {
        for (const buffer of owned) buffer.destroy();
      },
    };
  };
}
