import { BufferUsage } from '@deixis/kernels';
import type { Memory } from './memory.js';
import { sizeClass } from './pool.js';

const MAP_MODE_READ = 1;
const LARGEST_KEPT = 2 ** 24;
const MOST_KEPT = 16;

/** A mappable copy of one page. */
export interface Staged {
  buffer: GPUBuffer;
  bytes: number;
}

/** Brings memory back to the CPU through reused staging buffers. */
export class Readback {
  created = 0;
  private readonly idle: GPUBuffer[] = [];
  private destroyed = false;

  constructor(private readonly device: GPUDevice) {}

  stage(encoder: GPUCommandEncoder, memory: Memory): Staged[] {
    let left = memory.bytes;
    return memory.blocks.map((block) => {
      const bytes = Math.min(left, block.bytes);
      left -= bytes;
      return this.stageBuffer(encoder, block.buffer, block.start + memory.offset, bytes);
    });
  }

  stageBuffer(encoder: GPUCommandEncoder, source: GPUBuffer, offset: number, bytes: number): Staged {
    const buffer = this.take(bytes > LARGEST_KEPT ? bytes : sizeClass(bytes));
    encoder.copyBufferToBuffer(source, offset, buffer, 0, bytes);
    return { buffer, bytes };
  }

  /** Call it after the submit. */
  async collect(pages: Staged[]): Promise<ArrayBuffer> {
    try {
      await Promise.all(pages.map(({ buffer }) => buffer.mapAsync(MAP_MODE_READ)));
    } catch (error) {
      for (const { buffer } of pages) buffer.destroy();
      throw error;
    }
    const result = new Uint8Array(pages.reduce((total, { bytes }) => total + bytes, 0));
    let offset = 0;
    for (const { buffer, bytes } of pages) {
      result.set(new Uint8Array(buffer.getMappedRange(), 0, bytes), offset);
      offset += bytes;
      buffer.unmap();
      if (buffer.size > LARGEST_KEPT || this.destroyed) buffer.destroy();
      else if (this.idle.push(buffer) > MOST_KEPT) this.idle.shift()?.destroy();
    }
    return result.buffer;
  }

  destroy(): void {
    this.destroyed = true;
    for (const buffer of this.idle.splice(0)) buffer.destroy();
  }

  private take(size: number): GPUBuffer {
    const index = this.idle.findIndex((buffer) => buffer.size === size);
    if (index >= 0) return this.idle.splice(index, 1)[0];
    this.created++;
    return this.device.createBuffer({ size, usage: BufferUsage.MAP_READ | BufferUsage.COPY_DST });
  }
}
