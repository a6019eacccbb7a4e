/** What a run asks of WebGPU. Unlike a time, it is the same on any GPU. */
export interface Counts {
  dispatches: number;
  submits: number;
  bindGroups: number;
  buffers: number;
}

type Methods = Record<string, (...args: unknown[]) => unknown>;

/** Counts the calls made during `run`, by any library on any device. `device` only leads to WebGPU's prototypes. */
export async function countCalls(device: GPUDevice, run: () => Promise<unknown>): Promise<Counts> {
  const pass = device.createCommandEncoder().beginComputePass();
  pass.end();
  const watched: [object, string, keyof Counts][] = [
    [pass, 'dispatchWorkgroups', 'dispatches'],
    [pass, 'dispatchWorkgroupsIndirect', 'dispatches'],
    [device.queue, 'submit', 'submits'],
    [device, 'createBindGroup', 'bindGroups'],
    [device, 'createBuffer', 'buffers'],
  ];
  const counts = { dispatches: 0, submits: 0, bindGroups: 0, buffers: 0 };
  const restorers = watched.map(([instance, method, count]) => {
    const prototype: Methods = Object.getPrototypeOf(instance);
    const original = prototype[method];
    prototype[method] = function (this: unknown, ...args): unknown {
      counts[count]++;
      return original.apply(this, args);
    };
    return () => Object.assign(prototype, { [method]: original });
  });
  try {
    await run();
    return counts;
  } finally {
    for (const restore of restorers) restore();
  }
}
