import { add, awaited, logSoftmax, mul, type Pausing, sum, type Tensor } from '@deixis/runtime';
import { boxLosses, type Pair } from './box-losses.js';
import type { GroundingTargets } from './grounder.js';
import { hungarianMatches } from './matching.js';

/** Each is [B, layers, queries, ...]. */
export interface MdetrPredictions {
  /** For each token position, and last for no object. */
  logits: Tensor;
  boxes: Tensor;
  /** Of each query to each token of the text, over the temperature. */
  similarity: Tensor;
}

function checkTokens(targets: GroundingTargets, limit: number): void {
  for (const { tokens = [] } of targets.flat()) {
    if (tokens.length > 0 && tokens.every((place) => Number.isInteger(place) && place >= 0 && place < limit)) continue;
    throw new RangeError(`MDETR needs each target's tokens, as places from 0 to ${limit - 1}; got [${tokens}].`);
  }
}

/** Every term is a weighted sum of log-probabilities, so the matches reach the GPU as dense weights. */
export function* mdetrLosses(
  { logits, boxes, similarity }: MdetrPredictions,
  targets: GroundingTargets,
  noObjectWeight: number,
): Pausing<Record<string, Tensor>> {
  const rt = logits.runtime;
  const [batch, layers, queries, classes] = logits.shape;
  const length = similarity.shape[3];
  checkTokens(targets, Math.min(length, classes - 1));
  const logProbabilities = logSoftmax(logits);
  const [logP, allBoxes] = (yield* awaited(Promise.all([logProbabilities.read(), boxes.read()]))) as Float32Array[];

  const weight = 1 / Math.max(1, targets.flat().length);
  const soft = new Float32Array(logits.size);
  for (let at = classes - 1; at < soft.length; at += classes) soft[at] = -noObjectWeight * weight;
  const [overTokens, overQueries] = [new Float32Array(similarity.size), new Float32Array(similarity.size)];
  const pairs: Pair[] = [];
  for (let set = 0; set < batch * layers; set++) {
    const sample = targets[Math.floor(set / layers)];
    const marked = sample.map(({ tokens }) => [...new Set(tokens)]);
    const first = set * queries;
    const matches = hungarianMatches(
      allBoxes.subarray(4 * first, 4 * (first + queries)),
      sample.map(({ box }) => box),
      (query, gold) =>
        marked[gold].reduce((cost, place) => cost - Math.exp(logP[(first + query) * classes + place]), 0),
    );
    const takers = new Int32Array(length);
    for (const place of matches.flatMap(([, gold]) => marked[gold])) takers[place]++;
    for (const [query, gold] of matches) {
      const row = first + query;
      pairs.push({ row, box: sample[gold].box, weight });
      soft[(row + 1) * classes - 1] = 0;
      for (const place of marked[gold]) {
        soft[row * classes + place] = -weight;
        overTokens[row * length + place] = -weight / 2 / marked[gold].length;
        overQueries[row * length + place] = -weight / 2 / takers[place];
      }
    }
  }

  const weighed = (x: Tensor, weights: Float32Array): Tensor => sum(mul(x, rt.tensor(weights, x.shape)));
  return rt.scope(() => ({
    softToken: weighed(logProbabilities, soft),
    ...boxLosses(boxes, pairs),
    contrastive: add(
      weighed(logSoftmax(similarity), overTokens),
      weighed(logSoftmax(similarity, { dim: 2 }), overQueries),
    ),
  }));
}
