export interface Accuracy {
  accuracy: number;
  standardError: number;
}

export interface ObjectF1 {
  precision: number;
  recall: number;
  f1: number;
  /** Of the F1. Null where the official formula is undefined: when nothing is correct. */
  standardError: number | null;
}

export interface Outcome<T> {
  gold: T;
  predicted: T;
}

const ratio = (part: number, whole: number): number => (whole ? part / whole : 0);
const proportionError = (p: number, count: number): number => Math.sqrt(ratio(p * (1 - p), count));

export function accuracy(outcomes: Outcome<boolean>[]): Accuracy {
  const right = ratio(outcomes.filter(({ gold, predicted }) => gold === predicted).length, outcomes.length);
  return { accuracy: right, standardError: proportionError(right, outcomes.length) };
}

/** SIMMC's object F1: ids are sets, and counts are summed over turns before dividing. */
export function objectF1<Id>(outcomes: Outcome<readonly Id[]>[]): ObjectF1 {
  let [correct, golds, predictions] = [0, 0, 0];
  for (const outcome of outcomes) {
    const [gold, predicted] = [new Set(outcome.gold), new Set(outcome.predicted)];
    correct += [...predicted].filter((id) => gold.has(id)).length;
    golds += gold.size;
    predictions += predicted.size;
  }
  const [precision, recall] = [ratio(correct, predictions), ratio(correct, golds)];
  const f1 = ratio(2 * precision * recall, precision + recall);
  const spread =
    proportionError(recall, golds) / recall ** 2 + proportionError(precision, predictions) / precision ** 2;
  return { precision, recall, f1, standardError: correct ? (f1 ** 2 * spread) / 2 : null };
}

/** The thresholds among which validation chooses. */
export const THRESHOLDS = Array.from({ length: 19 }, (_, at) => (at + 1) / 20);
