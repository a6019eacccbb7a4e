import { pageBytesOf } from './paging.js';
import type { Plan } from './plan.js';
import { compileProgram, createBindGroup, dispatch, PARAMS_BYTES, writeParams } from './program.js';

/** `GPUBufferUsage`, which is not a global in Node. */
export const BufferUsage = { MAP_READ: 1, COPY_SRC: 4, COPY_DST: 8, UNIFORM: 64, STORAGE: 128 } as const;

/** A plan compiled and bound to the caller's buffers. */
export interface BoundPlan {
  encode(pass: GPUComputePassEncoder): void;
  /** Frees the plan's own parameter and scratch buffers. */
  destroy(): void;
}

/** Runs a kernel with no runtime. An operand is one buffer, or a list of pages of `pageBytes` each. */
export async function bindPlan(
  device: GPUDevice,
  { launches, scratch = {} }: Plan,
  operands: Record<string, GPUBuffer | GPUBuffer[]>,
  pageBytes: number = pageBytesOf(device),
): Promise<BoundPlan> {
  const programs = await Promise.all(
    launches.map(async (launch) => {
      const pages = launch.bindings.map(({ operand }) => {
        if (!operands[operand] && !(operand in scratch)) throw new Error(`${launch.shader.name} needs "${operand}"`);
        return [operands[operand]].flat().length;
      });
      return compileProgram(device, launch, pages, pageBytes);
    }),
  );

  const values = new DataView(new ArrayBuffer(launches.length * PARAMS_BYTES));
  const params = device.createBuffer({ size: values.byteLength, usage: BufferUsage.UNIFORM | BufferUsage.COPY_DST });
  const owned: Record<string, GPUBuffer> = {};
  for (const [name, bytes] of Object.entries(scratch)) {
    owned[name] = device.createBuffer({ size: Math.max(bytes, 16), usage: BufferUsage.STORAGE });
  }
  const groups = launches.map((launch, i) => {
    writeParams(values, i * PARAMS_BYTES, launch);
    const buffers = launch.bindings.map(({ operand }) =>
      [owned[operand] ?? operands[operand]].flat().map((buffer) => ({ buffer })),
    );
    return createBindGroup(device, programs[i], launch, buffers, params);
  });
  device.queue.writeBuffer(params, 0, values.buffer);

  return {
    encode(pass: GPUComputePassEncoder): void {
      launches.forEach((launch, i) => {
        pass.setPipeline(programs[i].pipeline);
        pass.setBindGroup(0, groups[i], [i * PARAMS_BYTES]);
        dispatch(pass, launch);
      });
    },
    destroy(): void {
      for (const buffer of [params, ...Object.values(owned)]) buffer.destroy();
    },
  };
}
