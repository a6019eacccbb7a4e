import { type Cue, ngramCues, textsOf } from '../language/cues.js';
import { splitWords } from '../language/words.js';
import { Regression, sigmoid } from '../resolver/regression.js';
import type { Exchange } from '../simmc/dialogues.js';

const CONFIDENT = 0.8;

/** Whether the reply repeats the user's objects, and whether the user named none. */
function labelsOf({ referents = [], replyObjects = [] }: Exchange): boolean[] {
  const echoed = new Set([...referents, ...replyObjects]).size === Math.min(referents.length, replyObjects.length);
  return [echoed && referents.length > 0, !referents.length];
}

function evidence({ user, reply = '' }: Exchange): Cue[] {
  return [...ngramCues(textsOf(splitWords(user)), 2, 'user'), ...ngramCues(textsOf(splitWords(reply)), 2, 'reply')];
}

/**
 * Guesses the referents of unlabelled exchanges from the reply, which training may read and inference may not.
 * A logistic regression, fitted to `labelled`, says whether the reply repeats the user's objects or the user named none.
 */
export function weakLabeller(labelled: Exchange[], seed: number): (exchange: Exchange) => number[] | undefined {
  const cases = labelled.map((exchange) => ({ cues: evidence(exchange), labels: labelsOf(exchange) }));
  const model = Regression.fit(cases, { buckets: 1 << 18, outputs: 2, penalty: 0, seed });
  return (exchange) => {
    const [echoed, none] = model.logits(evidence(exchange)).map(sigmoid);
    const { replyObjects = [] } = exchange;
    if (none > CONFIDENT) return [];
    return echoed > CONFIDENT && replyObjects.length > 0 ? replyObjects : undefined;
  };
}
