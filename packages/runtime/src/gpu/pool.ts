import { BufferUsage } from '@deixis/kernels';
import { watchErrors } from './device.js';

/** Something that the GPU accepts or refuses only after a while. */
export interface Verdict {
  /** Set until it is known. */
  pending?: Promise<void>;
  error?: Error;
}

export interface Block extends Verdict {
  readonly id: number;
  readonly buffer: GPUBuffer;
  /** Where it starts in its buffer. */
  readonly start: number;
  readonly bytes: number;
  /** The buffer is the app's, so it is never destroyed, pooled or counted. */
  readonly borrowed?: boolean;
  /** Where it waits for reuse. A block without one is destroyed when released. */
  readonly freeList?: Block[];
  /** How many commands that use it are not yet submitted. */
  queuedUses: number;
  releasedAt: number;
}

/**
 * Results and uploads are pooled apart: an upload into a buffer that queued work still uses would cost a submit.
 * Weights live long, so they get exactly their size.
 */
export type Purpose = 'result' | 'upload' | 'exact';

const SMALLEST_BLOCK = 256;
const IDLE_ALLOWANCE = 256 * 2 ** 20;

export function sizeClass(bytes: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(bytes, SMALLEST_BLOCK)));
}

/** Hands out the lowest-numbered free buffer of a size class, so that repeated work meets its cached bind groups. */
export class BufferPool {
  liveBytes = 0;
  allocatedBytes = 0;
  created = 0;
  private peakBytes = 0;
  private releases = 0;
  private nextId = 0;
  private readonly blocks = new Set<Block>();
  private readonly freeLists = new Map<string, Block[]>();

  /** `retire` destroys a block's buffer once queued work has no more use for it. */
  constructor(
    private readonly device: GPUDevice,
    private readonly retire: (block: Block) => void,
  ) {}

  acquire(bytes: number, purpose: Purpose): Block {
    const size = purpose === 'exact' ? Math.ceil(Math.max(bytes, 1) / 16) * 16 : sizeClass(bytes);
    const freeList = purpose === 'exact' ? undefined : this.freeList(`${purpose}${size}`);
    const block = freeList?.pop() ?? this.create(size, freeList);
    if (block.error) {
      this.discard(block);
      return this.acquire(bytes, purpose);
    }
    this.liveBytes += size;
    this.peakBytes = Math.max(this.peakBytes, this.liveBytes);
    return block;
  }

  borrow(buffer: GPUBuffer, start: number, bytes: number): Block {
    return { id: this.nextId++, buffer, start, bytes, borrowed: true, queuedUses: 0, releasedAt: 0 };
  }

  release(block: Block): void {
    if (block.borrowed) {
      this.retire(block);
      return;
    }
    this.liveBytes -= block.bytes;
    block.releasedAt = this.releases++;
    const { freeList } = block;
    if (!freeList || block.error) this.discard(block);
    else freeList.splice(freeList.findLastIndex(({ id }) => id > block.id) + 1, 0, block);
  }

  /** Gives idle buffers back, least recently used first, until at most `allowance` bytes of them are left. */
  trim(allowance: number): void {
    const excess = (): boolean => this.allocatedBytes - this.liveBytes > allowance;
    if (!excess()) return;
    for (const block of [...this.freeLists.values()].flat().sort((a, b) => a.releasedAt - b.releasedAt)) {
      if (!excess()) return;
      block.freeList?.splice(block.freeList.indexOf(block), 1);
      this.discard(block);
    }
  }

  destroy(): void {
    for (const { buffer } of this.blocks) buffer.destroy();
    this.blocks.clear();
    this.freeLists.clear();
    this.liveBytes = this.allocatedBytes = 0;
  }

  private freeList(key: string): Block[] {
    const list = this.freeLists.get(key) ?? [];
    this.freeLists.set(key, list);
    return list;
  }

  private create(bytes: number, freeList?: Block[]): Block {
    this.trim(Math.max(IDLE_ALLOWANCE, this.peakBytes));
    let buffer!: GPUBuffer;
    const verdict = watchErrors(this.device, () => {
      buffer = this.device.createBuffer({
        size: bytes,
        usage: BufferUsage.STORAGE | BufferUsage.COPY_SRC | BufferUsage.COPY_DST,
      });
    });
    this.created++;
    const block: Block = { id: this.nextId++, buffer, start: 0, bytes, freeList, queuedUses: 0, releasedAt: 0 };
    block.pending = verdict.then((error) => {
      block.pending = undefined;
      block.error = error;
      // The next attempt should find as much room as we can make.
      if (error) this.trim(0);
    });
    this.blocks.add(block);
    this.allocatedBytes += bytes;
    return block;
  }

  private discard(block: Block): void {
    this.blocks.delete(block);
    this.allocatedBytes -= block.bytes;
    this.retire(block);
  }
}
