import type { Box, ObjectId, SceneObject } from '../conversation.js';

/** The network's probabilities for one turn. The lists follow the order of the objects. */
export interface RawScores {
  /** SIMMC's assistant would ask for clarification, as it often does when only one object fits. */
  ambiguous: number;
  /** More objects fit than the message asks for. */
  unclear: number;
  referent: number[];
  candidate: number[];
  /** The object is a referent of a clear message, or fits an unclear one. */
  fit: number[];
}

export interface ScoredObject {
  id: ObjectId;
  score: number;
  box?: Box;
}

export interface Answer {
  ambiguous: boolean;
  /** From 0 to 1; above one half when `ambiguous`. */
  ambiguity: number;
  /** What a clear message means, best first. */
  referents: ScoredObject[];
  /** What an ambiguous message may mean, best first. */
  candidates: ScoredObject[];
  /** Every object's raw probabilities, in the scene's order. */
  scores: { id: ObjectId; referent: number; candidate: number }[];
  /** The objects as the resolver saw them, if it looked at the picture. */
  objects?: SceneObject[];
}

/** A message is ambiguous when it is unclear and a second object fits more than half as well as the first. */
export function decide(objects: SceneObject[], raw: Omit<RawScores, 'ambiguous'>): Answer {
  const ranked = objects
    .map(({ id, box }, at) => ({ id, score: raw.fit[at], ...(box && { box }) }))
    .sort((a, b) => b.score - a.score);
  const [best = 0, second = 0] = ranked.map(({ score }) => score);
  const ambiguity = Math.min(raw.unclear, best ? second / best : 0);
  const ambiguous = ambiguity > 0.5;
  return {
    ambiguous,
    ambiguity,
    referents: ambiguous ? [] : ranked.filter(({ score }) => score > 0.5),
    candidates: ambiguous ? ranked.filter(({ score }) => score / best > 0.5) : [],
    scores: objects.map(({ id }, at) => ({ id, referent: raw.referent[at], candidate: raw.candidate[at] })),
  };
}
