/** Ways to lay weights out, once, so that every later call is cheaper. */
import { copyKernel, packKernel, type WeightFormat, wordsPerRow } from '@deixis/kernels';
import { canStack, partOf } from '../gpu/memory.js';
import { record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkChoice, checkType, sameShape, show } from './checks.js';
import { narrow } from './layout.js';

export function canPack({ shape }: Pick<Tensor, 'shape'>): boolean {
  return shape.length === 2 && shape[1] > 0 && shape[1] % 4 === 0;
}

/** A parameter that holds the matrix in 16 or 8 bits. `matmul` (on the right), `linear` and `embedding` read it as it is. */
export function packWeight(weight: Tensor, { format }: { format: 'f16' | 'q8' }): Tensor {
  const { runtime, shape } = weight;
  checkType('packWeight', 'f32', weight);
  checkChoice('packWeight', 'format', String(format), ['f16', 'q8']);
  if (!canPack(weight)) throw new RangeError(`packWeight: ${show(shape)} is not a matrix with a multiple of 4 columns`);
  const [rows, columns] = shape;
  return runtime.scope(() => {
    const out = runtime.empty([rows, wordsPerRow(format, columns)], 'i32', 'exact');
    runtime.launch(packKernel, { rows, columns, format }, { x: weight, out });
    return runtime.view(out.memory, shape, format).keep();
  });
}

/** How a right-hand matrix or a table is stored. */
export function formatOf(operation: string, weight: Tensor): WeightFormat {
  if (weight?.dtype === 'f16' || weight?.dtype === 'q8') return weight.dtype;
  checkType(operation, 'f32', weight);
  return 'f32';
}

/**
 * Moves parameters of one shape side by side into one buffer, where sizes allow it, so that `adjoined` can stack them
 * with no copy. They keep their values, and an update to one shows in the stack.
 */
export function adjoin(parts: readonly Tensor[]): void {
  const [{ runtime, shape, dtype, memory }] = parts;
  const { bytes } = memory;
  const alike = parts.every((part) => part.dtype === dtype && sameShape(part.shape, shape));
  if (!alike || !canStack(runtime, bytes, parts.length)) return;
  // Moving memory that something else shares would part the two.
  if (parts.some((part) => part.memory.whole || part.memory.references > 1) || new Set(parts).size < parts.length)
    return;
  runtime.scope(() => {
    const out = runtime.empty([parts.length, bytes / 4], 'i32', 'exact');
    parts.forEach((x, i) => {
      runtime.launch(copyKernel, { shape: [bytes / 4], to: { strides: [1], offset: (i * bytes) / 4 } }, { x, out });
      x.moveTo(partOf(out.memory, { bytes, offset: i * bytes }));
    });
  });
}

/** `cat(parts)` on the parts' own memory, if `adjoin` has laid them out so. */
export function adjoined(parts: readonly Tensor[]): Tensor | undefined {
  const [{ runtime, shape, dtype, memory }] = parts;
  const { whole, bytes } = memory;
  if (whole?.bytes !== bytes * parts.length) return undefined;
  if (parts.some((part, i) => part.memory.whole !== whole || part.memory.offset !== i * bytes)) return undefined;
  // A replay's next inputs need not lie side by side.
  if (parts.some((part) => runtime.recorder?.isInput(part.memory))) return undefined;
  return record(runtime.view(whole, shape.with(0, shape[0] * parts.length), dtype), [...parts], [], (grad, needed) =>
    parts.map((_, i) => needed[i] && narrow(grad, 0, i * shape[0], shape[0])),
  );
}
