import { BufferUsage } from '@deixis/kernels';
import type { Work } from './gpu/work.js';
import type { Runtime } from './runtime.js';

export interface DispatchTiming {
  kernel: string;
  variant: string;
  shader: string;
  problem: unknown;
  /** From the start of the first dispatch. */
  startNs: number;
  endNs: number;
}

/** Two timestamps each, within WebGPU's 4,096 queries to a set. */
const DISPATCHES_PER_SET = 2048;
const QUERY_RESOLVE = 512;

async function readTimestamps(rt: Runtime, querySet: GPUQuerySet): Promise<BigInt64Array> {
  const size = 8 * querySet.count;
  const resolved = rt.device.createBuffer({ size, usage: QUERY_RESOLVE | BufferUsage.COPY_SRC });
  const encoder = rt.device.createCommandEncoder();
  encoder.resolveQuerySet(querySet, 0, querySet.count, resolved, 0);
  const staged = rt.queue.readback.stageBuffer(encoder, resolved, 0, size);
  rt.device.queue.submit([encoder.finish()]);
  resolved.destroy();
  return new BigInt64Array(await rt.queue.readback.collect([staged]));
}

/** Times on the GPU every dispatch that the runtime makes while `fn` runs. Each gets a pass of its own, so the whole is slower. */
export async function profile(rt: Runtime, fn: () => unknown): Promise<DispatchTiming[]> {
  if (!rt.device.features.has('timestamp-query'))
    throw new Error('Profiling needs a device with the timestamp-query feature');
  await rt.sync();
  if (rt.queue.timer) throw new Error('This runtime is being profiled already');
  const works: Work[] = [];
  const sets: GPUQuerySet[] = [];
  rt.queue.timer = {
    beginPass(encoder: GPUCommandEncoder, work: Work): GPUComputePassEncoder {
      const index = 2 * ((works.push(work) - 1) % DISPATCHES_PER_SET);
      if (index === 0) sets.push(rt.device.createQuerySet({ type: 'timestamp', count: 2 * DISPATCHES_PER_SET }));
      const timestampWrites = {
        querySet: sets[sets.length - 1],
        beginningOfPassWriteIndex: index,
        endOfPassWriteIndex: index + 1,
      };
      return encoder.beginComputePass({ timestampWrites });
    },
  };
  try {
    await fn();
    await rt.sync();
    rt.queue.timer = undefined;
    const times = (await Promise.all(sets.map((set) => readTimestamps(rt, set)))).flatMap((each) => [...each]);
    return works.map(({ call: { kernel, variant, problem }, launch }, i) => {
      const [startNs, endNs] = [times[2 * i], times[2 * i + 1]].map((time) => Number(time - times[0]));
      return { kernel: kernel.name, variant, shader: launch.shader.name, problem, startNs, endNs };
    });
  } finally {
    rt.queue.timer = undefined;
    for (const set of sets) set.destroy();
  }
}
