import { targetOf } from '@deixis/kernels';
import { findAdapter } from '#runtime/gpu';

export interface AdapterDescription {
  name: string;
  vendor: string;
  architecture: string;
  /** It runs on the CPU, so its speed says little about a GPU's. */
  software: boolean;
}

const WANTED_FEATURES: GPUFeatureName[] = ['subgroups', 'timestamp-query'];
const EXPERIMENTAL_FEATURES = ['shader-f16', 'chromium-experimental-subgroup-matrix'] as GPUFeatureName[];
const RAISED_LIMITS = ['maxBufferSize', 'maxStorageBufferBindingSize', 'maxStorageBuffersPerShaderStage'] as const;

export async function requestDevice(limits: 'default' | 'adapter', experimental = false): Promise<GPUDevice> {
  const adapter = await findAdapter({ powerPreference: 'high-performance' }, experimental);
  if (limits === 'default') return adapter.requestDevice();
  const device = await adapter.requestDevice({
    requiredFeatures: [...WANTED_FEATURES, ...(experimental ? EXPERIMENTAL_FEATURES : [])].filter((feature) =>
      adapter.features.has(feature),
    ),
    requiredLimits: Object.fromEntries(RAISED_LIMITS.map((limit) => [limit, adapter.limits[limit]])),
  });
  // In Dawn, the device's own copy lacks the subgroup matrix configurations.
  return experimental ? Object.defineProperty(device, 'adapterInfo', { value: adapter.info }) : device;
}

export function describeAdapter(device: GPUDevice): AdapterDescription {
  const { vendor, architecture, description, device: model } = device.adapterInfo;
  const software = targetOf(device).adapterClass !== 'hardware';
  // On hardware the description is often the driver's version alone, so the model goes first.
  const name =
    (software ? description : model) || description || `${vendor} ${architecture}`.trim() || 'unnamed adapter';
  return { name, vendor, architecture, software };
}

/** Makes `calls` inside error scopes, so that nothing reaches the error handler of a borrowed device. */
export function watchErrors(device: GPUDevice, calls: () => void): Promise<Error | undefined> {
  const filters: GPUErrorFilter[] = ['validation', 'internal', 'out-of-memory'];
  for (const filter of filters) device.pushErrorScope(filter);
  let thrown: Error | undefined;
  try {
    calls();
  } catch (error) {
    thrown = error as Error;
  }
  return Promise.all(filters.map(() => device.popErrorScope().catch(() => null))).then(
    ([memory, internal, validation]) => {
      if (memory) return new Error(`The GPU is out of memory: ${memory.message}`);
      const error = internal ?? validation;
      return thrown ?? (error ? new Error(`WebGPU refused the work: ${error.message}`) : undefined);
    },
  );
}
