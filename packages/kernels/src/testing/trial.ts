import { type BoundPlan, BufferUsage, bindPlan } from '../core/bind.js';
import { pageBytesOf } from '../core/paging.js';
import type { Plan } from '../core/plan.js';
import { judgeValues, type Verdict } from './compare.js';
import type { Expected, Sample } from './sample.js';
import type { Inputs } from './suite.js';

/**
 * It fills each output, and a margin after every operand, so that a stray read, a stray write or a missing write
 * shows. It is a NaN that arithmetic does not produce.
 */
const POISON = 0x7fdead00;
const MARGIN_WORDS = 64;
const QUERY_RESOLVE = 512;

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

function judgeSample(name: string, actual: Float32Array, { rows }: Sample): Verdict {
  // Judged together, as one row is too few values to say what is typical.
  const places = rows.flatMap(({ start, values }) => Array.from(values, (_, i) => start + i));
  const expected = rows.flatMap(({ values }) => Array.from(values));
  const { error, fault } = judgeValues(
    name,
    Float32Array.from(places, (place) => actual[place]),
    expected,
  );
  return fault ? { error, fault: fault.replace(/\[(\d+)\]/, (_, index) => `[${places[index]}]`) } : { error };
}

function judge(name: string, bytes: ArrayBuffer, expected: Expected[string]): Verdict {
  const words = new Uint32Array(bytes);
  if (words.subarray(expected.length).some((word) => word !== POISON))
    return { error: 0, fault: `it wrote past the end of ${name}` };
  const unwritten = words.subarray(0, expected.length).indexOf(POISON);
  if (unwritten >= 0) return { error: 0, fault: `${name}[${unwritten}] was not written, or came from a stray read` };
  if ('rows' in expected) return judgeSample(name, new Float32Array(bytes), expected);
  const exact = expected instanceof Int32Array;
  const actual = new (exact ? Int32Array : Float32Array)(bytes, 0, expected.length);
  return judgeValues(name, actual, expected, exact ? 0 : undefined);
}

/** A plan on buffers of its own, ready to be checked and then timed. */
export interface Trial {
  /** Submits the plan `times` in a row. */
  run(times?: number): void;
  /** As `run`, and waits. Resolves to one run's milliseconds by the GPU's timestamps, if the device has them. */
  time(times: number): Promise<number | undefined>;
  /** Runs it once, and compares. Call it before `run`, as some kernels work in place. */
  check(): Promise<Verdict>;
  destroy(): void;
}

/** Binds a shader that is no plan of ours to each operand's pages. */
export type Binder = (operands: Record<string, GPUBuffer[]>) => Promise<BoundPlan>;

export async function prepareTrial(
  device: GPUDevice,
  plan: Plan | Binder,
  inputs: Inputs,
  expected: Expected,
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
    bound = await (typeof plan === 'function' ? plan(buffers) : bindPlan(device, plan, buffers, pageBytes));
  } catch (error) {
    destroy();
    throw error;
  }

  function encode(times: number, timestampWrites?: GPUComputePassTimestampWrites): GPUCommandEncoder {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass(timestampWrites && { timestampWrites });
    for (let i = 0; i < times; i++) bound?.encode(pass);
    pass.end();
    return encoder;
  }

  function run(times = 1): void {
    device.queue.submit([encode(times).finish()]);
  }

  async function time(times: number): Promise<number | undefined> {
    if (!device.features.has('timestamp-query')) {
      run(times);
      await device.queue.onSubmittedWorkDone();
      return undefined;
    }
    const querySet = device.createQuerySet({ type: 'timestamp', count: 2 });
    const resolved = device.createBuffer({ size: 16, usage: QUERY_RESOLVE | BufferUsage.COPY_SRC });
    try {
      const encoder = encode(times, { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 });
      encoder.resolveQuerySet(querySet, 0, 2, resolved, 0);
      device.queue.submit([encoder.finish()]);
      const [start, end] = new BigUint64Array(await download(device, [resolved]));
      // WebGPU lets the counter reset during a pass.
      return start > 0n && end > start ? Number(end - start) / 1e6 / times : undefined;
    } finally {
      querySet.destroy();
      resolved.destroy();
    }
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

  return { run, time, check, destroy };
}
