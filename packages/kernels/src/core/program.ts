import { pageBinding, pageSource } from './paging.js';
import type { Launch } from './plan.js';

/** The room that one launch's parameters take in a uniform buffer: WebGPU's default offset alignment. */
export const PARAMS_BYTES = 256;

const MAX_GRID_SIDE = 65_535;
const COMPUTE_STAGE = 4;
const TEXTURE_BINDING = 15;

/** The buffers of each of a launch's bindings, in order: one, or several pages. */
export type LaunchBuffers = readonly (readonly GPUBufferBinding[])[];

/** A launch's shader, specialised and compiled. */
export interface Program {
  layout: GPUBindGroupLayout;
  pipeline: GPUComputePipeline;
}

/** The WGSL that a launch runs, given how many pages each binding has. */
export function sourceOf(launch: Launch, pages: readonly number[] = [], pageBytes = 0): string {
  return launch.bindings.reduce(
    (source, { name }, i) => (pages[i] > 1 ? pageSource(source, name, pages[i], pageBytes) : source),
    launch.shader.source(launch.options),
  );
}

export async function compileProgram(
  device: GPUDevice,
  launch: Launch,
  pages: readonly number[],
  pageBytes: number,
): Promise<Program> {
  const label = launch.shader.name;
  const entries = launch.bindings.flatMap(({ binding, writable }, i) =>
    Array.from({ length: pages[i] }, (_, page): GPUBindGroupLayoutEntry => {
      const type = writable ? 'storage' : 'read-only-storage';
      return { binding: pageBinding(binding, page), visibility: COMPUTE_STAGE, buffer: { type } };
    }),
  );
  const limit = device.limits.maxStorageBuffersPerShaderStage;
  if (entries.length > limit) {
    throw new RangeError(
      `The operands of ${label} take ${entries.length} buffers of at most ${pageBytes / 2 ** 20} MiB, ` +
        `and this device binds ${limit} at a time. Use a smaller batch, or a device with higher limits.`,
    );
  }
  entries.push({ binding: 0, visibility: COMPUTE_STAGE, buffer: { type: 'uniform', hasDynamicOffset: true } });
  if (launch.texture) entries.push({ binding: TEXTURE_BINDING, visibility: COMPUTE_STAGE, ...launch.texture.layout });
  const code = sourceOf(launch, pages, pageBytes);

  device.pushErrorScope('validation');
  const module = device.createShaderModule({ label, code });
  const layout = device.createBindGroupLayout({ label, entries });
  const pipelineLayout = device.createPipelineLayout({ bindGroupLayouts: [layout] });
  const [error, pipeline] = await Promise.all([
    device.popErrorScope(),
    device.createComputePipelineAsync({ label, layout: pipelineLayout, compute: { module } }).catch(String),
  ]);
  if (typeof pipeline === 'string') throw new Error(`Cannot compile ${label}: ${error?.message ?? pipeline}`);
  return { layout, pipeline };
}

export function createBindGroup(
  device: GPUDevice,
  { layout }: Program,
  launch: Launch,
  buffers: LaunchBuffers,
  params: GPUBuffer,
): GPUBindGroup {
  const entries = launch.bindings.flatMap(({ binding }, i) =>
    buffers[i].map((resource, page): GPUBindGroupEntry => ({ binding: pageBinding(binding, page), resource })),
  );
  entries.push({ binding: 0, resource: { buffer: params, size: PARAMS_BYTES } });
  if (launch.texture)
    entries.push({ binding: TEXTURE_BINDING, resource: launch.texture.texture.createView({ mipLevelCount: 1 }) });
  return device.createBindGroup({ layout, entries });
}

export function writeParams(view: DataView, start: number, { shader, params }: Launch): void {
  for (const { name, offset, type } of shader.params) {
    const value = params[name];
    if (typeof value !== 'number') {
      for (let i = 0; i < value.length; i++) view.setUint32(start + offset + 4 * i, value[i], true);
    } else if (type === 'f32') view.setFloat32(start + offset, value, true);
    else view.setUint32(start + offset, value, true);
  }
}

/** Folds the workgroups into two dimensions where one cannot hold them; `groupIndex` in grid.wgsl unfolds them. */
export function dispatch(pass: GPUComputePassEncoder, { workgroups, gridRows = 1 }: Launch): void {
  const rows = Math.max(gridRows, Math.ceil(workgroups / MAX_GRID_SIDE));
  pass.dispatchWorkgroups(Math.ceil(workgroups / rows), rows);
}
