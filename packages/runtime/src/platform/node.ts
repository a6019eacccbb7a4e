// Dawn crashes if its instance is collected while a device lives, so the module keeps them.
const instances = new Map<boolean, Promise<GPU>>();

async function startDawn(experimental: boolean): Promise<GPU> {
  const dawn = await import('webgpu').catch((cause) => {
    throw new Error(`WebGPU in Node needs the "webgpu" package, which did not load: ${cause.message}`, { cause });
  });
  // Dawn otherwise rounds timestamps to 65 µs, as a browser must.
  const flags = ['disable-dawn-features=timestamp_quantization'];
  if (experimental) flags.push('enable-dawn-features=allow_unsafe_apis,use_vulkan_memory_model');
  return dawn.create(flags);
}

export function findGpu(experimental: boolean): Promise<GPU> {
  const instance =
    instances.get(experimental) ??
    (globalThis.navigator?.gpu ? Promise.resolve(navigator.gpu) : startDawn(experimental));
  instances.set(experimental, instance);
  return instance;
}

export const noAdapterAdvice =
  "Install the GPU's Vulkan driver, or set VK_ICD_FILENAMES to a software one: lavapipe, or Chromium's vk_swiftshader_icd.json.";
