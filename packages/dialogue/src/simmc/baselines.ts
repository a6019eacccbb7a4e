import { Random } from '../random.js';
import type { Prediction } from './predictions.js';
import { readSceneFiles } from './scenes.js';
import { type EvaluationTask, previousObjects, type System, type Turn } from './system.js';

export const baselineNames = ['previous', 'all-previous', 'random', 'random-5', 'all'] as const;
export type BaselineName = (typeof baselineNames)[number];

type Rule = (turn: Turn, random: Random, sceneIds: number[]) => Prediction;

/** The most objects that a SIMMC scene has. */
const MOST_OBJECTS = 141;

/** As in the first paper, a draw of 0 predicts nothing. */
const randomId =
  (highest: number): Rule =>
  (_, random) => ({ referents: [random.integer(0, highest)].filter(Boolean) });

const rules: Record<BaselineName, Partial<Record<EvaluationTask, Rule>>> = {
  previous: { coreference: (turn) => ({ referents: previousObjects(turn, 'last') }) },
  'all-previous': { coreference: (turn) => ({ referents: previousObjects(turn, 'all') }) },
  random: {
    disambiguation: (_, random) => ({ ambiguous: random.chance(0.5) }),
    coreference: randomId(MOST_OBJECTS),
    candidates: (_, random, ids) => ({ candidates: ids.filter(() => random.chance(0.5)) }),
  },
  'random-5': { coreference: randomId(5) },
  all: { candidates: (_, __, ids) => ({ candidates: ids }) },
};

/** A rule that needs no model. */
export function baseline(name: BaselineName, seed = 1): System {
  if (!Object.hasOwn(rules, name))
    throw new Error(`There is no baseline "${name}". Choose one of: ${baselineNames.join(', ')}.`);
  return {
    tasks: Object.keys(rules[name]) as EvaluationTask[],
    predict: async (turns, { task, data }) => {
      const scenes = await readSceneFiles(data, task === 'candidates' ? turns.map(({ scene }) => scene) : []);
      const random = new Random(seed);
      const idsOf = ({ scene }: Turn): number[] => scenes.get(scene)?.objects.map(({ id }) => id) ?? [];
      return {
        forbiddenInputs: [],
        predictions: turns.map((turn) => (rules[name][task] as Rule)(turn, random, idsOf(turn))),
      };
    },
    dispose: () => undefined,
  };
}
