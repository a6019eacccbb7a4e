import { splitWords } from '../language/words.js';
import { Random } from '../random.js';
import { hashNgrams } from '../resolver/encode.js';
import type { Exchange } from '../simmc/dialogues.js';

/** How a user's referents relate to the objects of the reply. */
const relations = ['echoed', 'none', 'other'] as const;
type Relation = (typeof relations)[number];

const EPOCHS = 8;
const RATE = 0.1;
const CONFIDENT = 0.85;

function relationOf({ referents = [], replyObjects = [] }: Exchange): Relation {
  if (!referents.length) return 'none';
  const echoed = new Set([...referents, ...replyObjects]).size === Math.min(referents.length, replyObjects.length);
  return echoed ? 'echoed' : 'other';
}

function evidence({ user, reply = '' }: Exchange): number[] {
  return [...hashNgrams(splitWords(user), 2, 'user'), ...hashNgrams(splitWords(reply), 2, 'reply')];
}

/**
 * Guesses the referents of unlabelled exchanges from the reply, which training may read and inference may not.
 * A logistic regression, fitted to `labelled`, says whether the reply repeats the user's objects or the user named none.
 */
export function weakLabeller(labelled: Exchange[], seed: number): (exchange: Exchange) => number[] | undefined {
  const weights = new Map<number, number[]>();
  const predict = (ngrams: number[]): number[] => {
    const logits = relations.map((_, k) => ngrams.reduce((sum, ngram) => sum + (weights.get(ngram)?.[k] ?? 0), 0));
    const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
    return odds.map((value) => value / odds.reduce((sum, other) => sum + other));
  };
  const random = new Random(seed);
  const cases = labelled.map((exchange) => ({ ngrams: evidence(exchange), relation: relationOf(exchange) }));
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    for (const { ngrams, relation } of random.shuffled(cases)) {
      const errors = predict(ngrams).map((p, k) => Number(relations[k] === relation) - p);
      for (const ngram of ngrams) {
        weights.set(
          ngram,
          errors.map((error, k) => (weights.get(ngram)?.[k] ?? 0) + RATE * error),
        );
      }
    }
  }
  return (exchange) => {
    const [echoed, none] = predict(evidence(exchange));
    const { replyObjects = [] } = exchange;
    if (none > CONFIDENT) return [];
    return echoed > CONFIDENT && replyObjects.length > 0 ? replyObjects : undefined;
  };
}
