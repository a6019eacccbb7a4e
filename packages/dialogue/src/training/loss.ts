import { add, binaryCrossEntropyWithLogits, type Tensor } from '@deixis/runtime';
import type { EncodedTurn } from '../resolver/encode.js';
import { type Logits, objectHeads } from '../resolver/network.js';
import type { Example } from './examples.js';
import type { Recipe } from './recipes.js';

/**
 * SIMMC's speakers could point, and its labels say what the assistant did, so they often differ from what the words
 * alone settle. `unclear` and `fits` count only where the literal reading agrees; generated labels are exact.
 */
function trusted(example: Example, turn: EncodedTurn): Example {
  if (example.exact || example.unclear === turn.literallyUnclear) return example;
  return { ...example, unclear: undefined, fits: undefined };
}

/** Binary cross-entropy over every label that the examples have, summed over objects and averaged over turns. */
export function resolverLoss(
  logits: Logits,
  batch: Example[],
  turns: EncodedTurn[],
  lossWeights: Recipe['lossWeights'],
): Tensor {
  const { runtime } = logits.objects;
  const examples = batch.map((example, row) => trusted(example, turns[row]));
  const term = (x: Tensor, targets: Float32Array, weights: Float32Array): Tensor => {
    const weight = runtime.tensor(
      weights.map((value) => value / examples.length),
      x.shape,
    );
    return binaryCrossEntropyWithLogits(x, runtime.tensor(targets, x.shape), { weight, reduction: 'sum' });
  };
  const unclear = term(
    logits.unclear,
    Float32Array.from(examples, (example) => Number(example.unclear ?? 0)),
    Float32Array.from(examples, (example) => (example.unclear === undefined ? 0 : lossWeights.unclear)),
  );

  const [targets, weights] = [new Float32Array(logits.objects.size), new Float32Array(logits.objects.size)];
  for (const [row, { turn, referents, candidates, fits }] of examples.entries()) {
    const labels = { referent: referents, candidate: candidates, fit: fits };
    for (const [head, name] of objectHeads.entries()) {
      if (!labels[name]) continue;
      const chosen = new Set(labels[name]);
      for (const [at, { id }] of turn.objects.entries()) {
        const cell = (row * logits.objects.shape[1] + at) * objectHeads.length + head;
        targets[cell] = Number(chosen.has(id));
        weights[cell] = lossWeights[name];
      }
    }
  }

  return add(unclear, term(logits.objects, targets, weights));
}
