/** In a browser, its own flags decide whether experimental features are on offer. */
export async function findGpu(_experimental: boolean): Promise<GPU> {
  const gpu = globalThis.navigator?.gpu;
  if (!gpu) throw new Error('WebGPU is not available here. It needs a browser that has it, on https or localhost.');
  return gpu;
}

export const noAdapterAdvice = 'The browser may have blocked this GPU or its driver.';
