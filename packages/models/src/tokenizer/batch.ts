import type { Runtime, Tensor } from '@deixis/runtime';
import type { Encoding } from './tokenizer.js';

export type TextBatch = { inputIds: Tensor; attentionMask: Tensor; tokenTypeIds: Tensor };

/** Pads encodings on the right to the longest, or to `atLeast` tokens, as a model's `forward` takes them. */
export function padBatch(runtime: Runtime, encodings: readonly Encoding[], padId: number, atLeast = 0): TextBatch {
  const length = encodings.reduce((longest, { ids }) => Math.max(longest, ids.length), atLeast);
  const stack = (row: (encoding: Encoding) => number[], padding: number): Tensor => {
    const values = new Int32Array(encodings.length * length).fill(padding);
    for (const [index, encoding] of encodings.entries()) values.set(row(encoding), index * length);
    return runtime.tensor(values, [encodings.length, length]);
  };
  return {
    inputIds: stack(({ ids }) => ids, padId),
    attentionMask: stack(({ ids }) => ids.map(() => 1), 0),
    tokenTypeIds: stack(({ typeIds }) => typeIds, 0),
  };
}
