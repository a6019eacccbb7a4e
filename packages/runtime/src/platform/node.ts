// Dawn crashes if its instance is collected while a device lives, so the module keeps it.
let instance: Promise<GPU> | undefined;

async function startDawn(): Promise<GPU> {
  const dawn = await import('webgpu').catch((cause) => {
    throw new Error(`WebGPU in Node needs the "webgpu" package, which did not load: ${cause.message}`, { cause });
  });
  return dawn.create([]);
}

export function findGpu(): Promise<GPU> {
  instance ??= globalThis.navigator?.gpu ? Promise.resolve(navigator.gpu) : startDawn();
  return instance;
}

export const noAdapterAdvice =
  "Install the GPU's Vulkan driver, or set VK_ICD_FILENAMES to a software one: lavapipe, or Chromium's vk_swiftshader_icd.json.";
