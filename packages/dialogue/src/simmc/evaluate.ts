import * as v from 'valibot';
import type { Conversation, ObjectId } from '../conversation.js';
import { validate } from '../folder.js';
import type { RawScores } from '../resolver/decide.js';
import type { Resolver, ScoreOptions } from '../resolver/resolver.js';
import { readCatalogue } from './catalogue.js';
import { type Dialogue, dialogueFile, type Exchange, readDialogues, type Split, splits } from './dialogues.js';
import { type Accuracy, accuracy, type ObjectF1, type Outcome, objectF1 } from './metrics.js';
import { type Looking, seeScenes } from './pictures.js';
import { type Prediction, type PredictionFile, readPredictions, writeSubmission } from './predictions.js';
import {
  conversationOf,
  type DescriptionSource,
  describeScenes,
  descriptionSources,
  readSceneFiles,
} from './scenes.js';
import {
  type EvaluationTask,
  evaluationTasks,
  type ForbiddenInput,
  forbiddenInputs,
  type Provenance,
  type System,
  viewOf,
} from './system.js';

export { type EvaluationTask, evaluationTasks };

const tasks = {
  disambiguation: { version: '2.0', label: 'ambiguous' },
  coreference: { version: '2.0', label: 'referents' },
  candidates: { version: '2.1', label: 'candidates' },
} as const;

export type EvaluationOptions = ScoreOptions &
  Looking & {
    task: EvaluationTask;
    split: Split;
    /** What a model is told of the objects. A resolver's default is `catalogue`, which the challenge forbade. */
    descriptions?: DescriptionSource;
    /** Forbidden inputs that the paper's models may have. */
    allow?: readonly ForbiddenInput[];
    /** Scores only the first so many dialogues. */
    limit?: number;
  } & ({ resolver: Resolver } | { system: System } | { predictions: PredictionFile });

/** The metric over so many turns. */
export type Metric = { turns: number } & (Accuracy | ObjectF1);

export type Scores = Metric &
  Partial<Provenance> & {
    task: EvaluationTask;
    split: Split;
    /** Labelled turns that a prediction file leaves out. Like the official scorer, the scores ignore them. */
    omitted?: number;
    /** By domain, `ambiguous` and `afterClarification`, where there are such turns. */
    breakdown: Record<string, Metric>;
  };

export interface Evaluation {
  scores: Scores;
  /** The text of the official submission file. */
  submission: string;
}

interface Place {
  dialogue: Dialogue;
  position: number;
  exchange: Exchange;
}

const optionsSchema = v.object({
  task: v.picklist(evaluationTasks),
  split: v.picklist(splits),
  descriptions: v.optional(v.picklist(descriptionSources)),
  allow: v.optional(v.array(v.picklist(forbiddenInputs, `must be ${forbiddenInputs.join(' or ')}`)), []),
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

export function resolverSystem(resolver: Resolver): System {
  return {
    tasks: evaluationTasks,
    predict: async (turns, request) => {
      const { data, descriptions = 'catalogue' } = request;
      const files = await readSceneFiles(
        data,
        turns.map(({ scene }) => scene),
      );
      const catalogue = descriptions === 'catalogue' ? await readCatalogue(data) : undefined;
      const seen = descriptions === 'detector' ? await seeScenes(files, request) : undefined;
      const scenes = describeScenes(
        files,
        ({ id, prefab = '' }, scene) => catalogue?.get(prefab) ?? seen?.get(scene)?.objects.get(id)?.description,
      );
      const conversations = turns.map((turn) => conversationOf(turn, scenes));
      const raw = await resolver.score(conversations, request);
      return {
        predictions: conversations.map((turn, at) => predictionOf(turn, raw[at], resolver) as Prediction),
        descriptions,
        forbiddenInputs: catalogue ? ['catalogue'] : [],
        ...(seen && { unseenScenes: files.size - seen.size }),
      };
    },
    dispose: () => resolver.dispose(),
  };
}

function groupsOf({ dialogue, position, exchange }: Place): string[] {
  const afterClarification = dialogue.exchanges[position - 1]?.ambiguous;
  const groups = [dialogue.domain, exchange.ambiguous && 'ambiguous', afterClarification && 'afterClarification'];
  return groups.filter((group) => typeof group === 'string');
}

/** Scores a resolver, another system or somebody's predictions, by SIMMC's official metric. */
export async function evaluate(options: EvaluationOptions): Promise<Evaluation> {
  const { task, split, descriptions, allow, limit } = validate(optionsSchema, options, '');
  const { version, label } = tasks[task];
  const all = await readDialogues(options.data, version, split);
  const dialogues = all.slice(0, limit);
  const labelled = dialogues
    .flatMap((dialogue) => dialogue.exchanges.map((exchange, position): Place => ({ dialogue, position, exchange })))
    .filter(({ exchange }) => exchange[label] !== undefined);
  if (!labelled.length) throw new Error(`${dialogueFile(version, split)} has no ${task} labels to score against`);

  const predict = async (system: System): Promise<[Map<Exchange, Prediction>, Provenance]> => {
    if (!system.tasks.includes(task)) throw new Error(`This system does ${system.tasks.join(' and ')}, not ${task}`);
    const turns = labelled.map(({ dialogue, position }) => viewOf(dialogue, position));
    const named = descriptions === 'catalogue' ? [...allow, descriptions] : allow;
    const { predictions, ...provenance } = await system.predict(turns, { ...options, allow: named });
    return [new Map(labelled.map(({ exchange }, at) => [exchange, predictions[at]])), provenance];
  };
  const submitted = 'predictions' in options;
  const [predictions, provenance] = submitted
    ? [readPredictions(options.predictions, all)]
    : await predict('system' in options ? options.system : resolverSystem(options.resolver));
  const scored = labelled.filter(({ exchange }) => predictions.get(exchange)?.[label] !== undefined);
  if (submitted && !scored.length) throw new Error(`${options.predictions.name} holds no ${task} predictions`);

  const measure = (places: Place[]): Metric => {
    const outcomes = places.map(({ exchange }) => ({
      gold: exchange[label],
      predicted: predictions.get(exchange)?.[label],
    }));
    const metric =
      label === 'ambiguous' ? accuracy(outcomes as Outcome<boolean>[]) : objectF1(outcomes as Outcome<number[]>[]);
    return { turns: places.length, ...metric };
  };
  const groups = [...new Set(scored.flatMap(groupsOf))].sort();
  const breakdown = Object.fromEntries(
    groups.map((group) => [group, measure(scored.filter((place) => groupsOf(place).includes(group)))]),
  );
  const context = provenance ?? { omitted: labelled.length - scored.length };
  return {
    scores: { task, split, ...measure(scored), ...context, breakdown },
    submission: writeSubmission(label, dialogues, predictions),
  };
}
