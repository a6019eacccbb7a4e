import { type Encoding, type ForwardOptions, type Model, padBatch, planBatches, type TextBatch } from '@deixis/models';
import { argmax, crossEntropy, type Runtime, type Tensor } from '@deixis/runtime';
import { epochBatches } from '../loop/order.js';
import type { Trainee } from '../loop/train.js';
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

function classificationLoss({ runtime, model, padId }: Classifier, batch: Labelled[]): Tensor {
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

async function accuracyOn(classifier: Classifier, held: Labelled[], signal?: AbortSignal): Promise<number> {
  const encodings = held.map(({ encoding }) => encoding);
  const classes = await classify(classifier, encodings, { signal });
  return held.filter(({ target }, at) => target === classes[at]).length / held.length;
}

/** Learns from `training`, and keeps the step that is most accurate on `validation`. How it is saved is the caller's. */
export function classifierTrainee(
  classifier: Classifier & { model: Pick<Model, 'parameters' | 'dispose'> },
  { training, validation }: Record<'training' | 'validation', Labelled[]>,
  recipe: { batchSize: number; seed: number },
  signal?: AbortSignal,
): Omit<Trainee<Labelled[], { accuracy: number }>, 'save'> {
  return {
    parameters: classifier.model.parameters,
    batch: epochBatches(training, { ...recipe, sizeOf: ({ encoding }) => encoding.ids.length }),
    loss: (batch) => classificationLoss(classifier, batch),
    validate: async () => ({ accuracy: await accuracyOn(classifier, validation, signal) }),
    merit: ({ accuracy }) => accuracy,
    dispose: () => classifier.model.dispose(),
  };
}
