import * as english from '../language/vocabulary.js';
import { splitWords } from '../language/words.js';
import { type Reference, slots } from './reference.js';

type Slot = (typeof slots)[number];

/** Each is a fraction. The F1s count the distinct content words that a turn has in a slot, in the singular, over all turns. */
export interface Agreement extends Record<Slot, number> {
  /** All three slots together. */
  f1: number;
  /** The share of turns whose references are the same in every content word, in any order. */
  exact: number;
}

function contentWords(text: string): string[] {
  return splitWords(text).flatMap(({ text, stem }) => (english.functionWords.has(text) ? [] : [stem]));
}

function canonical(references: Reference[]): string {
  const written = references.map((reference) => slots.map((slot) => contentWords(reference[slot]).sort()).join('|'));
  return [...new Set(written)].sort().join(';');
}

/** How far `predicted` agrees with `labelled`, turn by turn. */
export function agreement(labelled: Reference[][], predicted: Reference[][]): Agreement {
  const f1Of = (...scored: Slot[]): number => {
    let [shared, total] = [0, 0];
    for (const [turn, references] of labelled.entries()) {
      const [gold, guess] = [references, predicted[turn]].map(
        (list) =>
          new Set(
            list.flatMap((each) => scored.flatMap((slot) => contentWords(each[slot]).map((word) => `${slot} ${word}`))),
          ),
      );
      shared += [...gold].filter((word) => guess.has(word)).length;
      total += gold.size + guess.size;
    }
    return total ? (2 * shared) / total : 1;
  };
  const same = labelled.filter((references, turn) => canonical(references) === canonical(predicted[turn]));
  return {
    exact: same.length / labelled.length,
    f1: f1Of(...slots),
    type: f1Of('type'),
    attributes: f1Of('attributes'),
    position: f1Of('position'),
  };
}
