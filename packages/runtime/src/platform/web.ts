/** In a browser, its own flags decide whether experimental features are on offer. */
export async function findAdapter(options: GPURequestAdapterOptions, _experimental: boolean): Promise<GPUAdapter> {
  const gpu = globalThis.navigator?.gpu;
  if (!gpu) throw new Error('WebGPU is not available here. It needs a browser that has it, on https or localhost.');
  // The first request can fail while the browser's GPU process is still starting.
  const adapter = (await gpu.requestAdapter(options)) ?? (await gpu.requestAdapter(options));
  if (!adapter) throw new Error('WebGPU found no adapter. The browser may have blocked this GPU or its driver.');
  return adapter;
}
