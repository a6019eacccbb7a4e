import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findAdapter as findBuiltInAdapter } from './web.js';

const BROWSER_FOLDERS = [
  '/usr/lib/chromium',
  '/usr/lib/chromium-browser',
  '/usr/lib64/chromium-browser',
  '/opt/google/chrome',
];

// Dawn crashes if its instance is collected while a device lives, so the module keeps them.
const instances = new Map<boolean, Promise<GPU>>();

/** The manifest of the software Vulkan driver that comes with a browser on this machine. */
function findSwiftShader(): string | undefined {
  const browser = process.env.CHROME_PATH;
  const folders =
    browser && existsSync(browser) ? [dirname(realpathSync(browser)), ...BROWSER_FOLDERS] : BROWSER_FOLDERS;
  return folders.map((folder) => join(folder, 'vk_swiftshader_icd.json')).find(existsSync);
}

/** With no driver, it falls back on SwiftShader, as a browser does. */
async function startDawn(experimental: boolean): Promise<GPU> {
  const dawn = await import('webgpu').catch((cause) => {
    throw new Error(`WebGPU in Node needs the "webgpu" package, which did not load: ${cause.message}`, { cause });
  });
  // Dawn otherwise rounds timestamps to 65 µs, as a browser must.
  const flags = ['disable-dawn-features=timestamp_quantization'];
  if (experimental) flags.push('enable-dawn-features=allow_unsafe_apis,use_vulkan_memory_model');
  const gpu = dawn.create(flags);
  const driverWasChosen = process.env.VK_DRIVER_FILES ?? process.env.VK_ICD_FILENAMES;
  const fallback = !driverWasChosen && findSwiftShader();
  if (!fallback || (await gpu.requestAdapter())) return gpu;
  process.env.VK_ICD_FILENAMES = fallback;
  return dawn.create(flags);
}

export async function findAdapter(options: GPURequestAdapterOptions, experimental: boolean): Promise<GPUAdapter> {
  if (globalThis.navigator?.gpu) return findBuiltInAdapter(options, experimental);
  const instance = instances.get(experimental) ?? startDawn(experimental);
  instances.set(experimental, instance);
  const adapter = await (await instance).requestAdapter(options);
  if (adapter) return adapter;
  throw new Error(
    "WebGPU found no adapter. Install the GPU's Vulkan driver; or, to run on the CPU, Chromium or a recent lavapipe.",
  );
}
