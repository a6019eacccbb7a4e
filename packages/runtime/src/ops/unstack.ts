import { BINDING_ALIGNMENT, partOf } from '../gpu/memory.js';
import { needsGradient } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { show } from './checks.js';
import { narrow } from './layout.js';

/** A parameter's equal parts along its first dimension. They share its memory where sizes allow it, and else are copies. */
export function unstackWeight(weight: Tensor, parts: number): Tensor[] {
  const { runtime, shape, dtype, memory } = weight;
  const rows = shape[0] / parts;
  if (!Number.isInteger(rows) || rows < 0)
    throw new RangeError(`unstackWeight: ${show(shape)} does not divide into ${parts} parts`);
  const bytes = memory.bytes / parts;
  const fits = bytes % BINDING_ALIGNMENT === 0 && memory.blocks.length === 1;
  // A replay would take a view of one of its inputs or results for a constant.
  const isConstant = weight.owner === 'caller' && !needsGradient(weight);
  return Array.from({ length: parts }, (_, part) =>
    fits && isConstant
      ? runtime.view(partOf(memory, { bytes, offset: memory.offset + part * bytes }), shape.with(0, rows), dtype)
      : narrow(weight, 0, part * rows, rows),
  );
}
