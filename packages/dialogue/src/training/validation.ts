import type { ObjectId } from '../conversation.js';
import { Random } from '../random.js';
import { decide } from '../resolver/decide.js';
import type { Resolver } from '../resolver/resolver.js';
import { predictionOf } from '../simmc/evaluate.js';
import { accuracy, type Outcome, objectF1 } from '../simmc/metrics.js';
import type { Example } from './examples.js';
import { generateExample } from './generated/scenarios.js';

export interface AmbiguityScores {
  accuracy: number;
}

export interface NetworkScores {
  coreferenceF1: number;
  candidatesF1: number;
  /** The share of fresh generated conversations that are answered exactly. */
  generatedExact: number;
}

export type Validation = AmbiguityScores & NetworkScores;

/** Outside the seeds that training draws from. */
const GENERATED_SEED = -1;
const GENERATED_SHARE = 1 / 3;

export async function validateAmbiguity(
  resolver: Resolver,
  held: Example[],
  signal?: AbortSignal,
): Promise<AmbiguityScores> {
  const judged = held.filter(({ ambiguous }) => ambiguous !== undefined);
  const scores = await resolver.score(
    judged.map(({ turn }) => turn),
    { signal },
  );
  const outcomes = judged.map(({ turn, ambiguous }, at) => ({
    gold: ambiguous === true,
    predicted: predictionOf(turn, scores[at], resolver).ambiguous,
  }));
  return { accuracy: accuracy(outcomes).accuracy };
}

export async function validateNetwork(
  resolver: Resolver,
  held: Example[],
  signal?: AbortSignal,
): Promise<NetworkScores> {
  const random = new Random(GENERATED_SEED);
  const generated = Array.from({ length: Math.ceil(held.length * GENERATED_SHARE) }, () => generateExample(random));
  const scores = await resolver.score(
    [...held, ...generated].map(({ turn }) => turn),
    { signal },
  );
  const predictions = held.map(({ turn }, at) => predictionOf(turn, scores[at], resolver));
  const outcomes = (label: 'referents' | 'candidates'): Outcome<ObjectId[]>[] =>
    held.flatMap(({ [label]: gold }, at) => (gold ? [{ gold, predicted: predictions[at][label] }] : []));
  const exact = generated.map(({ turn, unclear, fits = [] }, at) => {
    const answer = decide(turn.objects, scores[held.length + at]);
    const ids = new Set<ObjectId>([...answer.referents, ...answer.candidates].map(({ id }) => id));
    return answer.ambiguous === unclear && ids.size === fits.length && fits.every((id) => ids.has(id));
  });
  return {
    coreferenceF1: objectF1(outcomes('referents')).f1,
    candidatesF1: objectF1(outcomes('candidates')).f1,
    generatedExact: accuracy(exact.map((predicted) => ({ gold: true, predicted }))).accuracy,
  };
}

export function merit(validation: object): number {
  return Object.values(validation).reduce((sum, score) => sum + score);
}
