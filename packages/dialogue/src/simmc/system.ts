import type { ScoreOptions } from '../resolver/resolver.js';
import type { Dialogue, Exchange } from './dialogues.js';
import type { Looking } from './pictures.js';
import type { Prediction } from './predictions.js';
import type { DescriptionSource } from './scenes.js';

export const evaluationTasks = ['disambiguation', 'coreference', 'candidates'] as const;
export type EvaluationTask = (typeof evaluationTasks)[number];

/** What the challenge keeps from a system: objects' gold attributes, and which prefab each object is. */
export const forbiddenInputs = ['catalogue', 'prefabs'] as const;
export type ForbiddenInput = (typeof forbiddenInputs)[number];

/** What a system may know when the user speaks. The reply to this turn and every user annotation stay out. */
export interface Turn extends Pick<Exchange, 'user' | 'scene'> {
  earlier: Pick<Exchange, 'user' | 'reply' | 'replyObjects'>[];
}

export function viewOf({ exchanges }: Dialogue, position: number): Turn {
  const { user, scene } = exchanges[position];
  const earlier = exchanges.slice(0, position).map(({ user, reply, replyObjects }) => ({ user, reply, replyObjects }));
  return { user, scene, earlier };
}

/** The ids that the assistant named in its last turn, or in all so far, each once and the latest last. */
export function previousObjects({ earlier }: Turn, turns: 'last' | 'all'): number[] {
  const ids = earlier.slice(turns === 'last' ? -1 : 0).flatMap(({ replyObjects = [] }) => replyObjects);
  return ids.filter((id, at) => ids.lastIndexOf(id) === at);
}

export interface Request extends ScoreOptions, Looking {
  task: EvaluationTask;
  /** By default the system's own choice. */
  descriptions?: DescriptionSource;
  /** The forbidden inputs that the user asked for by name. */
  allow: readonly ForbiddenInput[];
}

/** What a score rests on. */
export interface Provenance {
  descriptions?: DescriptionSource;
  /** Empty where the score keeps the challenge's rules. */
  forbiddenInputs: ForbiddenInput[];
  /** Scenes whose picture is missing or corrupt, so that the detector described nothing in them. */
  unseenScenes?: number;
}

/** Anything that `evaluate` can score. */
export interface System {
  readonly tasks: readonly EvaluationTask[];
  predict(turns: Turn[], request: Request): Promise<Provenance & { predictions: Prediction[] }>;
  dispose(): void;
}
