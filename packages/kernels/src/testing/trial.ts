import { type BoundPlan, BufferUsage, bindPlan } from '../core/bind.js';
import { pageBytesOf } from '../core/paging.js';
import type { Plan } from '../core/plan.js';
import { judgeValues, type Verdict } from './compare.js';
import type { Inputs, Outputs } from './suite.js';

/**
 * It fills each output, and a margin after every operand, so that a stray read, a stray write or a missing write
 * shows. It is a NaN that arithmetic does not produce.
 */
const POISON = 0x7fdead00;
const MARGIN_WORDS = 64;

function upload(device: GPUDevice, size: number, data: Inputs[string] | undefined, pageBytes: number): GPUBuffer[] {
  const words = new Uint32Array(4 * Math.ceil(size / 4) + MARGIN_WORDS).fill(POISON);
  if (data) words.set(new Uint32Array(data.buffer, data.byteOffset, data.length));
  return Array.from({ length: Math.max(1, Math.ceil((4 * size) / pageBytes)) }, (_, page) => {
    const part = words.subarray((page * pageBytes) / 4, ((page + 1) * pageBytes) / 4);
    const usage = BufferUsage.STORAGE | BufferUsage.COPY_SRC | BufferUsage.COPY_DST;
    const buffer = device.createBuffer({ size: part.byteLength, usage });
    device.queue.writeBuffer(buffer, 0, part);
    return buffer;
  });
}

async function download(device: GPUDevice, pages: GPUBuffer[]): Promise<ArrayBuffer> {
  const size = pages.reduce((total, page) => total + page.size, 0);
  const staging = device.createBuffer({ size, usage: BufferUsage.MAP_READ | BufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  for (const [i, page] of pages.entries()) encoder.copyBufferToBuffer(page, 0, staging, i * pages[0].size, page.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(BufferUsage.MAP_READ);
  const bytes = staging.getMappedRange().slice(0);
  staging.destroy();
  return bytes;
}

function judge(name: string, bytes: ArrayBuffer, expected: Outputs[string]): Verdict {
  const words = new Uint32Array(bytes);
  if (words.subarray(expected.length).some((word) => word !== POISON))
    return { error: 0, fault: `it wrote past the end of ${name}` };
  const unwritten = words.subarray(0, expected.length).indexOf(POISON);
  if (unwritten >= 0) return { error: 0, fault: `${name}[${unwritten}] was not written, or came from a stray read` };
  const exact = expected instanceof Int32Array;
  const actual = new (exact ? Int32Array : Float32Array)(bytes, 0, expected.length);
  return judgeValues(name, actual, expected, exact ? 0 : undefined);
}

/** A plan on buffers of its own, ready to be checked and then timed. */
export interface Trial {
  /** Submits the plan `times` in a row. */
  run(times?: number): void;
  /** Runs it once, and compares. Call it before `run`, as some kernels work in place. */
  check(): Promise<Verdict>;
  destroy(): void;
}

export async function prepareTrial(
  device: GPUDevice,
  plan: Plan,
  inputs: Inputs,
  expected: Outputs,
  pageBytes: number = pageBytesOf(device),
): Promise<Trial> {
  const buffers = Object.fromEntries(
    Object.entries({ ...inputs, ...expected }).map(([name, { length }]) => [
      name,
      upload(device, length, inputs[name], pageBytes),
    ]),
  );
  let bound: BoundPlan | undefined;
  const destroy = (): void => {
    bound?.destroy();
    for (const buffer of Object.values(buffers).flat()) buffer.destroy();
  };
  try {
    bound = await bindPlan(device, plan, buffers, pageBytes);
  } catch (error) {
    destroy();
    throw error;
  }

  function run(times = 1): void {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    for (let i = 0; i < times; i++) bound?.encode(pass);
    pass.end();
    device.queue.submit([encoder.finish()]);
  }

  async function check(): Promise<Verdict> {
    device.pushErrorScope('validation');
    run();
    const refusal = await device.popErrorScope();
    if (refusal) return { error: 0, fault: refusal.message };
    const verdicts = await Promise.all(
      Object.entries(expected).map(async ([name, values]) =>
        judge(name, await download(device, buffers[name]), values),
      ),
    );
    return verdicts.find(({ fault }) => fault) ?? { error: Math.max(...verdicts.map(({ error }) => error)) };
  }

  return { run, check, destroy };
}
