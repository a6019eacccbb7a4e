import { type Encoding, type ForwardOptions, padBatch, planBatches, type TextBatch } from '@deixis/models';
import { argmax, crossEntropy, type Runtime, type Tensor } from '@deixis/runtime';
import type { ScoreOptions } from '../resolver/resolver.js';

/** A model that gives logits [B, classes], and what pads its batches. */
export interface Classifier {
  runtime: Runtime;
  model: { forward(inputs: TextBatch, options?: ForwardOptions): { logits: Tensor } };
  padId: number;
}

export interface Labelled {
  encoding: Encoding;
  target: number;
}

export function classificationLoss({ runtime, model, padId }: Classifier, batch: Labelled[]): Tensor {
  const encodings = batch.map(({ encoding }) => encoding);
  const { logits } = model.forward(padBatch(runtime, encodings, padId), { training: true });
  return crossEntropy(logits, runtime.tensor(Int32Array.from(batch, ({ target }) => target)));
}

/** The likeliest class of each encoding. */
export async function classify(
  { runtime, model, padId }: Classifier,
  encodings: Encoding[],
  { signal, onProgress }: ScoreOptions = {},
): Promise<number[]> {
  const classes = new Array<number>(encodings.length);
  let done = 0;
  for (const indices of planBatches(encodings.map(({ ids }) => ids.length))) {
    signal?.throwIfAborted();
    const batch = indices.map((index) => encodings[index]);
    const found = await runtime.scope(() => argmax(model.forward(padBatch(runtime, batch, padId)).logits).read());
    for (const [row, index] of indices.entries()) classes[index] = found[row];
    done += indices.length;
    onProgress?.({ done, total: encodings.length });
  }
  return classes;
}

export async function accuracyOn(classifier: Classifier, held: Labelled[], signal?: AbortSignal): Promise<number> {
  const encodings = held.map(({ encoding }) => encoding);
  const classes = await classify(classifier, encodings, { signal });
  return held.filter(({ target }, at) => target === classes[at]).length / held.length;
}
