import { fromCheckpoint, type Model, type ModelFiles, type Weights } from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import * as v from 'valibot';
import type { WritableFolder } from '../folder.js';
import type { Blueprint } from '../pretrained/blueprint.js';
import { saveModel } from '../pretrained/weights.js';

const VERSION = 1;

/** What a trained system adds to its `config.json`, under `deixis`. */
export const storedSchema = v.object({
  version: v.literal(VERSION, ({ received }) => `this Deixis reads version ${VERSION}, not ${received}`),
  system: v.picklist(['disambiguation', 'coreference', 'generative']),
  settings: v.unknown(),
});

export type Stored = v.InferOutput<typeof storedSchema>;

/** A trained system's files, before its kind has read them. */
export interface Found {
  runtime: Runtime;
  blueprint: Blueprint;
  weights: ModelFiles;
  settings: unknown;
}

export function saveSystem(
  out: WritableFolder,
  { blueprint, model }: { blueprint: Blueprint; model: Model },
  system: Stored['system'],
  settings: object,
): Promise<void> {
  return saveModel(out, blueprint, model, { deixis: { version: VERSION, system, settings } satisfies Stored });
}

export function loadWeights<M extends Model>({ runtime, weights }: Found, build: (weights: Weights) => M): Promise<M> {
  return fromCheckpoint(runtime, weights, build);
}
