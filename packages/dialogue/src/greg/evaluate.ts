import {
  clipBox,
  fromCentred,
  loadModel,
  loadTokenizer,
  type ModelSource,
  scaleBox,
  suppress,
  TrainableGrounder,
} from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import * as v from 'valibot';
import { type Folder, validate } from '../folder.js';
import { slices } from '../loop/order.js';
import type { PictureOptions } from '../picture/sight.js';
import { Random } from '../random.js';
import { openSource } from '../resolver/files.js';
import type { Resolver, ScoreOptions } from '../resolver/resolver.js';
import { type LoadedGrounder, makeExample, uploadExamples } from './examples.js';
import type { GroundingOutcome, ScoredBox } from './metrics.js';
import { setUps } from './text.js';
import type { GroundingTurn, Turns } from './turns.js';

/** Anything that goes from dialogues and pictures to boxes. */
export interface BoxFinder {
  batchSize: number;
  find(turns: GroundingTurn[]): Promise<ScoredBox[][]>;
}

/** Only small pictures gain from a batch. */
const BATCH_PIXELS = 2 ** 16;

/** Of `deixis` in a trained grounder's `config.json`. */
export const VERSION = 1;

/** A published checkpoint says nothing of set-ups, and reads phrases. */
const storedSchema = v.object({
  deixis: v.optional(
    v.object({
      version: v.literal(VERSION, ({ received }) => `is ${received}, and this Deixis reads version ${VERSION}`),
      set_up: v.picklist(setUps),
    }),
    { version: VERSION, set_up: 'modular' },
  ),
});

/** Loads an MDETR or a UNINEXT with its tokenizer. The caller disposes `model`. */
export async function loadGrounder(runtime: Runtime, source: ModelSource | Folder): Promise<LoadedGrounder> {
  const files = await openSource(source);
  const tokenizer = await loadTokenizer(files);
  const model = await loadModel<TrainableGrounder>(runtime, files);
  try {
    if (!(model instanceof TrainableGrounder)) throw new Error(`${files.name} is neither an MDETR nor a UNINEXT`);
    const { set_up: setUp } = validate(storedSchema, model.config, `${files.name}: config.json`).deixis;
    return { runtime, model, tokenizer, setUp };
  } catch (error) {
    model.dispose();
    throw error;
  }
}

/** Every query's box, whatever its score, after the model's own suppression. */
export function grounderFinder(grounder: LoadedGrounder): BoxFinder {
  const { runtime, model } = grounder;
  const { shortestEdge, longestEdge } = model.preprocessing.resize;
  return {
    batchSize: Math.ceil(BATCH_PIXELS / shortestEdge / longestEdge),
    async find(turns) {
      const examples = await Promise.all(turns.map((turn) => makeExample(grounder, turn)));
      const [boxes, scores] = await runtime.scope(() => {
        const outputs = model.forward(uploadExamples(grounder, examples));
        return Promise.all([outputs.boxes.read(), outputs.scores.read()]);
      });
      const queries = scores.length / turns.length;
      return examples.map(({ pixels }, row) => {
        const found = Array.from(scores.subarray(row * queries, (row + 1) * queries), (score, query) => {
          const box = fromCentred(boxes.subarray(4 * (row * queries + query)));
          return { score, box: clipBox(scaleBox(box, pixels.width, pixels.height), pixels) };
        });
        return suppress(found, model.iouThreshold ?? 1);
      });
    },
  };
}

/** What `deixis resolve` answers for a bare picture: its candidates, or else its referents. */
export function resolverFinder(resolver: Resolver, options: PictureOptions = {}): BoxFinder {
  return {
    batchSize: 1,
    async find([{ image, messages, references }]) {
      const { candidates, referents } = await resolver.resolve({ image, messages }, { ...options, references });
      return [[...candidates, ...referents].flatMap(({ box, score }) => (box ? [{ box, score }] : []))];
    },
  };
}

/** Chance: it is handed the true box of every object, and chooses all or one of them without reading the text. */
export function baselineFinder(name: string): BoxFinder {
  if (name !== 'all' && name !== 'random')
    throw new Error(`Grounding has no baseline ${JSON.stringify(name)}. Choose all or random.`);
  const random = new Random(1);
  const choose = ({ objects }: GroundingTurn): ScoredBox[] =>
    (name === 'random' && objects.length > 0 ? [random.pick(objects)] : objects).map((box) => ({
      box,
      score: random.uniform(),
    }));
  return { batchSize: 1, find: async (turns) => turns.map(choose) };
}

export async function groundTurns(
  turns: Turns,
  finder: BoxFinder,
  { signal, onProgress }: ScoreOptions = {},
): Promise<GroundingOutcome[]> {
  const outcomes: GroundingOutcome[] = [];
  for (const indices of slices([...Array(turns.count).keys()], finder.batchSize)) {
    signal?.throwIfAborted();
    const batch = await Promise.all(indices.map(turns.at));
    const found = await finder.find(batch);
    outcomes.push(...batch.map(({ boxes }, row) => ({ gold: boxes, predicted: found[row] })));
    onProgress?.({ done: outcomes.length, total: turns.count });
  }
  return outcomes;
}
