import { compileProgram, createBindGroup, type Launch, type Program } from '@deixis/kernels';
import { bindingsOf, type Memory } from './memory.js';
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
  private readonly bindGroups = new Map<string, { group: GPUBindGroup; blocks: Block[] }>();
  private readonly bindGroupsOfBlock = new Map<Block, Set<string>>();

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
    if (known) return known.group;

    if (this.bindGroups.size >= MOST_BIND_GROUPS) this.forgetBindGroups();
    const group = createBindGroup(this.device, program, launch, operands.map(bindingsOf), this.params);
    this.bindGroupsCreated++;
    // Textures come and go with each frame, and nothing tells us when.
    if (launch.texture) return group;
    const blocks = operands.flatMap((memory) => memory.blocks);
    this.bindGroups.set(key, { group, blocks });
    for (const block of blocks)
      this.bindGroupsOfBlock.set(block, (this.bindGroupsOfBlock.get(block) ?? new Set<string>()).add(key));
    return group;
  }

  forgetBlock(block: Block): void {
    for (const key of this.bindGroupsOfBlock.get(block) ?? []) {
      for (const other of this.bindGroups.get(key)?.blocks ?? []) this.bindGroupsOfBlock.get(other)?.delete(key);
      this.bindGroups.delete(key);
    }
    this.bindGroupsOfBlock.delete(block);
  }

  /** A borrowed device's `lost` promise keeps this cache reachable for as long as the app runs. */
  clear(): void {
    this.programs.clear();
    this.forgetBindGroups();
  }

  private forgetBindGroups(): void {
    this.bindGroups.clear();
    this.bindGroupsOfBlock.clear();
  }
}
