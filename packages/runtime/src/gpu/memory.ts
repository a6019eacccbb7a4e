import type { Block } from './pool.js';

/** The bytes behind a tensor and its reshaped views: one block, or several pages. */
export interface Memory {
  readonly bytes: number;
  readonly blocks: readonly Block[];
  /** Where it starts in its first block. */
  readonly offset: number;
  /** Set for a part of other memory, which owns the blocks and takes the failures. */
  readonly whole?: Memory;
  references: number;
  /** Why its contents are wrong. It passes to everything computed from them. */
  failure?: Error;
  /** A copy of uploaded integers, so that a bad index is refused at the call and not found on the GPU. */
  integers?: Int32Array;
}

/** The multiple of bytes at which any device can start a binding. */
export const BINDING_ALIGNMENT = 256;

/** Whether `count` parts of `bytes` each can lie in one buffer, and still be bound one by one. */
export function canStack({ pageBytes }: { pageBytes: number }, bytes: number, count: number): boolean {
  return bytes % BINDING_ALIGNMENT === 0 && bytes * count <= pageBytes;
}

/** By default all of it. It keeps the whole alive. */
export function partOf(memory: Memory, part: Partial<Pick<Memory, 'bytes' | 'blocks' | 'offset'>> = {}): Memory {
  const whole = memory.whole ?? memory;
  whole.references++;
  return { ...memory, ...part, whole, references: 0, failure: undefined };
}

/** What to bind for each of its pages. */
export function bindingsOf({ blocks, offset }: Memory): GPUBufferBinding[] {
  return blocks.map(({ buffer, start, bytes }) => ({ buffer, offset: start + offset, size: bytes - offset }));
}

export function failureOf(memory: Memory): Error | undefined {
  let { failure } = memory.whole ?? memory;
  for (const { error } of memory.blocks) failure ??= error;
  return failure;
}

export function spoil(memory: Memory, failure: Error): void {
  (memory.whole ?? memory).failure ??= failure;
}
