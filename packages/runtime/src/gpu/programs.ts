import { compileProgram, createBindGroup, type Launch, type Program } from '@deixis/kernels';
import type { Memory } from './memory.js';
import type { Block, Verdict } from './pool.js';

export interface CachedProgram extends Verdict {
  readonly id: number;
  program?: Program;
}

/** Far above what a training step uses; a bound keeps ever-changing workloads from growing the cache for good. */
const MOST_BIND_GROUPS = 2 ** 15;

/** Compiles each specialised shader once, in the background, and remembers its bind groups. */
export class ProgramCache {
  pipelinesCreated = 0;
  bindGroupsCreated = 0;
  private readonly programs = new Map<string, CachedProgram>();
  private readonly bindGroups = new Map<string, GPUBindGroup>();
  private readonly bindGroupsOfBlock = new Map<Block, string[]>();

  constructor(
    private readonly device: GPUDevice,
    private readonly pageBytes: number,
    private readonly params: GPUBuffer,
  ) {}

  program(launch: Launch, operands: readonly Memory[]): CachedProgram {
    let key = launch.shader.name + JSON.stringify(launch.options);
    for (let i = 0; i < operands.length; i++) key += `${launch.bindings[i].binding}:${operands[i].blocks.length},`;
    const known = this.programs.get(key);
    if (known) return known;

    const cached: CachedProgram = { id: this.pipelinesCreated++ };
    const pages = operands.map(({ blocks }) => blocks.length);
    cached.pending = compileProgram(this.device, launch, pages, this.pageBytes).then(
      (program) => void Object.assign(cached, { program, pending: undefined }),
      (error) => void Object.assign(cached, { error, pending: undefined }),
    );
    this.programs.set(key, cached);
    return cached;
  }

  bindGroup(id: number, program: Program, launch: Launch, operands: readonly Memory[]): GPUBindGroup {
    let key = `${id}`;
    for (const { blocks, offset } of operands) for (const block of blocks) key += `,${block.id}+${offset}`;
    const known = this.bindGroups.get(key);
    if (known) return known;

    if (this.bindGroups.size >= MOST_BIND_GROUPS) this.forgetBindGroups();
    const buffers = operands.map(({ blocks, offset }) => blocks.map(({ buffer }) => ({ buffer, offset })));
    const group = createBindGroup(this.device, program, launch, buffers, this.params);
    this.bindGroupsCreated++;
    this.bindGroups.set(key, group);
    for (const block of operands.flatMap(({ blocks }) => blocks)) {
      if (!this.bindGroupsOfBlock.get(block)?.push(key)) this.bindGroupsOfBlock.set(block, [key]);
    }
    return group;
  }

  forgetBlock(block: Block): void {
    for (const key of this.bindGroupsOfBlock.get(block) ?? []) this.bindGroups.delete(key);
    this.bindGroupsOfBlock.delete(block);
  }

  forgetBindGroups(): void {
    this.bindGroups.clear();
    this.bindGroupsOfBlock.clear();
  }
}
