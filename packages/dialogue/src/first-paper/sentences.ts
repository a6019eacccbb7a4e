import { type Encoding, type PerObjectInputs, padBatch, type Tokenizer } from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import { previousObjects, type Turn } from '../simmc/system.js';
import type { CoreferenceInputs, DescribedObject, DescribedScenes } from './objects.js';

/** A turn, as the coreference model takes it. */
export interface Question {
  /** The assistant's last turn, its objects and the user's utterance. */
  context: [string, string, string];
  objects: DescribedObject[];
  /** The ids in the context. */
  mentioned: number[];
}

/** One object's row of a batch. */
export interface Row {
  encoding: Encoding;
  object: DescribedObject;
}

function withoutDuplicates(objects: DescribedObject[], mentioned: number[]): DescribedObject[] {
  const recency = ({ id }: DescribedObject): number => mentioned.indexOf(id);
  const chosen = new Map<unknown, DescribedObject>();
  for (const object of objects.toSorted((a, b) => recency(b) - recency(a))) {
    const key = object.label ?? object.id;
    if (!chosen.has(key)) chosen.set(key, object);
  }
  return [...chosen.values()];
}

export function questionOf(turn: Turn, { scenes }: DescribedScenes, inputs: CoreferenceInputs): Question {
  const all = scenes.get(turn.scene) as DescribedObject[];
  const mentioned = inputs.previousObjects === 'none' ? [] : previousObjects(turn, inputs.previousObjects);
  // An id from the dialogue's other scene has no prefab in this one.
  const names = mentioned.flatMap((id) =>
    inputs.globalTokens ? (all.find((each) => each.id === id)?.name ?? []) : id,
  );
  const reply = inputs.systemTurn ? turn.earlier.at(-1)?.reply : undefined;
  return {
    context: [reply ? `SYSTEM : ${reply}` : '', names.join(' '), inputs.utterance ? `USER : ${turn.user}` : ''],
    objects: inputs.duplicates ? all : withoutDuplicates(all, previousObjects(turn, 'all')),
    mentioned,
  };
}

export function objectText({ name, description }: DescribedObject, { ownId }: CoreferenceInputs): string {
  return ownId ? `${name} ${description}` : description;
}

/**
 * Gives a question's rows: `[CLS] system turn [SEP] ids [SEP] utterance [SEP] object [SEP]`. What is too long loses
 * the start of the system turn, then the end of the utterance down to half the room, then the oldest ids.
 */
export function rowMaker(tokenizer: Tokenizer, inputs: CoreferenceInputs): (question: Question) => Row[] {
  const [opening, separator] = tokenizer.encode('').ids;
  const known = new Map<string, number[]>();
  const tokensOf = (object: DescribedObject): number[] => {
    const text = objectText(object, inputs);
    if (!known.has(text)) known.set(text, tokenizer.tokenize(text).slice(0, inputs.maxLength >> 1));
    return known.get(text) as number[];
  };
  const last = (ids: number[], count: number): number[] => ids.slice(Math.max(0, ids.length - count));
  return ({ context, objects }) => {
    const [reply, mentioned, utterance] = context.map((text) => tokenizer.tokenize(text));
    return objects.map((object) => {
      const own = [...tokensOf(object), separator];
      const room = inputs.maxLength - own.length - 4;
      const said = utterance.slice(0, Math.max(room - mentioned.length, Math.ceil(room / 2)));
      const named = last(mentioned, room - said.length);
      const replied = last(reply, room - said.length - named.length);
      const before = [opening, ...replied, separator, ...named, separator, ...said, separator];
      return { object, encoding: { ids: [...before, ...own], typeIds: [...before.map(() => 0), ...own.map(() => 1)] } };
    });
  };
}

export function uploadRows(runtime: Runtime, rows: Row[], padId: number, featureSize: number): PerObjectInputs {
  const features = new Float32Array((rows.some(({ object }) => object.features) ? rows.length : 1) * featureSize);
  for (const [at, { object }] of rows.entries()) if (object.features) features.set(object.features, at * featureSize);
  return {
    ...padBatch(
      runtime,
      rows.map(({ encoding }) => encoding),
      padId,
    ),
    visualFeats: runtime.tensor(features, [features.length / featureSize, featureSize]),
    visualPos: runtime.tensor(
      rows.flatMap(({ object }) => object.corners),
      [rows.length, 4],
    ),
    counts: runtime.tensor(Int32Array.from(rows, ({ object }) => object.count)),
  };
}
