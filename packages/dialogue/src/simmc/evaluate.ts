import * as v from 'valibot';
import type { Conversation, ObjectId } from '../conversation.js';
import { type Folder, validate } from '../folder.js';
import type { RawScores } from '../resolver/decide.js';
import type { Resolver, ScoreOptions } from '../resolver/resolver.js';
import { type Dialogue, dialogueFile, readDialogues, type Split, splits } from './dialogues.js';
import { type Accuracy, accuracy, type ObjectF1, type Outcome, objectF1 } from './metrics.js';
import {
  type Prediction,
  type PredictionFile,
  type Predictions,
  readPredictions,
  writeSubmission,
} from './predictions.js';
import { type DescriptionSource, descriptionSources, readScenes, turnAt } from './scenes.js';

export const evaluationTasks = ['disambiguation', 'coreference', 'candidates'] as const;
export type EvaluationTask = (typeof evaluationTasks)[number];

const tasks = {
  disambiguation: { version: '2.0', label: 'ambiguous' },
  coreference: { version: '2.0', label: 'referents' },
  candidates: { version: '2.1', label: 'candidates' },
} as const;

export type EvaluationOptions = ScoreOptions & {
  task: EvaluationTask;
  /** SIMMC, in its official layout. */
  data: Folder;
  split: Split;
  /** What a resolver is told of the objects; by default `catalogue`, which the challenge forbade. */
  descriptions?: DescriptionSource;
  /** Scores only the first so many dialogues. */
  limit?: number;
} & ({ resolver: Resolver } | { predictions: PredictionFile });

export type Scores = {
  task: EvaluationTask;
  split: Split;
  /** The turns scored. */
  turns: number;
  /** Labelled turns that a prediction file leaves out. Like the official scorer, the scores ignore them. */
  omitted?: number;
  descriptions?: DescriptionSource;
} & (Accuracy | ObjectF1);

export interface Evaluation {
  scores: Scores;
  /** The text of the official submission file. */
  submission: string;
}

const optionsSchema = v.object({
  task: v.picklist(evaluationTasks),
  split: v.picklist(splits),
  descriptions: v.optional(v.picklist(descriptionSources), 'catalogue'),
  limit: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
});

/** Each raw head against its own threshold, with no head gating another. */
export function predictionOf(
  { objects }: Conversation,
  raw: RawScores,
  resolver: Resolver,
): { ambiguous: boolean; referents: ObjectId[]; candidates: ObjectId[] } {
  const { thresholds } = resolver.parts.architecture;
  const above = (head: keyof typeof thresholds): ObjectId[] =>
    objects.filter((_, at) => raw[head][at] > thresholds[head]).map(({ id }) => id);
  return { ambiguous: raw.ambiguous > 0.5, referents: above('referent'), candidates: above('candidate') };
}

async function predict(
  dialogues: Dialogue[],
  label: keyof Prediction,
  options: EvaluationOptions & { resolver: Resolver; descriptions: DescriptionSource },
): Promise<Predictions> {
  const { resolver } = options;
  const scenes = await readScenes(options.data, dialogues, options.descriptions);
  const asked = dialogues.flatMap((dialogue) =>
    dialogue.exchanges.flatMap((exchange, at) =>
      exchange[label] === undefined ? [] : [{ exchange, turn: turnAt(dialogue, at, scenes) }],
    ),
  );
  const raw = await resolver.score(
    asked.map(({ turn }) => turn),
    options,
  );
  return new Map(
    asked.map(({ exchange, turn }, at) => [exchange, predictionOf(turn, raw[at], resolver) as Prediction]),
  );
}

/** Scores a resolver, or somebody's predictions, by SIMMC's official metric. */
export async function evaluate(options: EvaluationOptions): Promise<Evaluation> {
  const { task, split, descriptions, limit } = validate(optionsSchema, options, '');
  const { version, label } = tasks[task];
  const all = await readDialogues(options.data, version, split);
  const dialogues = all.slice(0, limit);
  const labelled = dialogues.flatMap(({ exchanges }) => exchanges).filter((exchange) => exchange[label] !== undefined);
  if (!labelled.length) throw new Error(`${dialogueFile(version, split)} has no ${task} labels to score against`);

  const submitted = 'predictions' in options;
  const predictions = submitted
    ? readPredictions(options.predictions, all)
    : await predict(dialogues, label, { ...options, descriptions });
  const outcomes = labelled
    .map((exchange) => ({ gold: exchange[label], predicted: predictions.get(exchange)?.[label] }))
    .filter(({ predicted }) => predicted !== undefined);
  if (submitted && !outcomes.length) throw new Error(`${options.predictions.name} holds no ${task} predictions`);

  const metric =
    label === 'ambiguous' ? accuracy(outcomes as Outcome<boolean>[]) : objectF1(outcomes as Outcome<number[]>[]);
  const context = submitted ? { omitted: labelled.length - outcomes.length } : { descriptions };
  return {
    scores: { task, split, turns: outcomes.length, ...metric, ...context },
    submission: writeSubmission(label, dialogues, predictions),
  };
}
