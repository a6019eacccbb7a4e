import { BufferUsage, createBindGroup, dispatch, PARAMS_BYTES, type Program, writeParams } from '@deixis/kernels';
import { watchErrors } from './gpu/device.js';
import { bindingsOf, failureOf } from './gpu/memory.js';
import { copyInto } from './interop.js';
import { mapTensors, recordCall } from './replay.js';
import type { Runtime } from './runtime.js';
import type { Tensor } from './tensor.js';

/** A function's dispatches, compiled and bound, for the app to put among its own commands. */
export interface Captured<Result> {
  /** What the function returned. Its tensors keep their buffers, and hold the values of the latest submitted run. */
  readonly result: Result;
  /** Adds a run to an open compute pass, or to an encoder as a pass of its own. It creates nothing and never waits. */
  encode(target: GPUCommandEncoder | GPUComputePassEncoder): void;
  dispose(): void;
}

/**
 * Runs `fn` once, and prepares its dispatches for the app's own command encoder. Each later run reads the current
 * contents of the tensors, wrapped buffers and textures that `fn` used.
 */
export async function capture<Result>(rt: Runtime, fn: () => Result): Promise<Captured<Result>> {
  const { device, queue } = rt;
  const owned: { dispose(): void }[] = [];
  let disposed = false;
  const dispose = (): void => {
    disposed = true;
    for (const item of owned.splice(0)) item.dispose();
  };

  try {
    const { steps, result, kept } = rt.scope(() => {
      const [recording, trial] = recordCall(rt, fn, []);
      owned.push(recording);
      // The slots stay out of the pool, so that no other work can touch them between runs.
      const { steps, outputs, slots } = recording.place([]);
      owned.push(...slots.map((slot) => slot.keep()));
      const results: Tensor[] = [];
      const result = mapTensors(trial, (first) => {
        const tensor = rt.view(outputs[results.length], first.shape, first.dtype).keep();
        owned.push(tensor);
        results.push(tensor);
        if (tensor.memory.blocks[0] !== first.memory.blocks[0]) copyInto(tensor, first);
        return tensor;
      });
      return { steps, result, kept: [...slots, ...results] };
    });
    await Promise.all(steps.map(([{ cached }]) => cached.pending));
    await rt.sync(kept);
    const failure = steps.flatMap(([, operands]) => operands.map(failureOf)).find(Boolean);
    if (failure) throw failure;
    for (const [{ cached }] of steps) if (cached.error) throw cached.error;

    let groups: GPUBindGroup[] = [];
    const error = await watchErrors(device, () => {
      const values = new DataView(new ArrayBuffer(steps.length * PARAMS_BYTES));
      const params = device.createBuffer({
        size: values.byteLength,
        usage: BufferUsage.UNIFORM | BufferUsage.COPY_DST,
      });
      owned.push({ dispose: () => params.destroy() });
      groups = steps.map(([{ launch, cached }, operands], i) => {
        writeParams(values, i * PARAMS_BYTES, launch);
        return createBindGroup(device, cached.program as Program, launch, operands.map(bindingsOf), params);
      });
      device.queue.writeBuffer(params, 0, values.buffer);
    });
    if (error) throw error;

    function encode(target: GPUCommandEncoder | GPUComputePassEncoder): void {
      if (queue.closed) throw queue.closed;
      if (disposed) throw new Error('This capture has been disposed');
      const pass = 'beginComputePass' in target ? target.beginComputePass() : target;
      steps.forEach(([{ launch, cached }], i) => {
        pass.setPipeline((cached.program as Program).pipeline);
        pass.setBindGroup(0, groups[i], [i * PARAMS_BYTES]);
        dispatch(pass, launch);
      });
      if (pass !== target) pass.end();
    }
    return { result, encode, dispose };
  } catch (error) {
    dispose();
    throw error;
  }
}
