import type { Block } from './pool.js';

/** The bytes behind a tensor and its reshaped views: one block, or several pages. */
export interface Memory {
  readonly bytes: number;
  readonly blocks: readonly Block[];
  references: number;
  /** Why its contents are wrong. It passes to everything computed from them. */
  failure?: Error;
  /** A copy of uploaded integers, so that a bad index is refused at the call and not found on the GPU. */
  integers?: Int32Array;
}

export function failureOf(memory: Memory): Error | undefined {
  return memory.failure ?? memory.blocks.find(({ error }) => error)?.error;
}
