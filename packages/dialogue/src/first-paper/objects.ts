import * as v from 'valibot';
import { classOf, splitLabel } from '../detector/labels.js';
import { whole } from '../loop/settings.js';
import { readPrefabs } from '../simmc/catalogue.js';
import { type Looking, seeScenes } from '../simmc/pictures.js';
import { descriptionSources, readSceneFiles, type SceneFile } from '../simmc/scenes.js';
import type { ForbiddenInput } from '../simmc/system.js';

/** The switches of the paper's Tables 3 and 4. A visual input that is off is zero; a part of the sentence is empty. */
export const inputsSchema = v.strictObject({
  /** Where each object's class comes from. `catalogue` is the paper's oracle. */
  descriptions: v.picklist(descriptionSources),
  /** Which words of the class the sentence has. */
  words: v.picklist(['both', 'type', 'colours', 'none']),
  /** The detector's RoI features. */
  features: v.boolean(),
  boxes: v.boolean(),
  counts: v.boolean(),
  utterance: v.boolean(),
  systemTurn: v.boolean(),
  previousObjects: v.picklist(['last', 'all', 'none']),
  /** Whether an object's id comes before its description. */
  ownId: v.boolean(),
  /** Writes each id as its prefab's token. */
  globalTokens: v.boolean(),
  /** False keeps one object of each class: the one mentioned last, or else the first. */
  duplicates: v.boolean(),
  maxLength: whole(16),
});

export type CoreferenceInputs = v.InferOutput<typeof inputsSchema>;

export interface DescribedObject {
  id: number;
  /** Its id, or its prefab's token. */
  name: string;
  label?: string;
  description: string;
  corners: number[];
  count: number;
  features?: Float32Array;
}

export interface DescribedScenes {
  scenes: Map<string, DescribedObject[]>;
  unseenScenes?: number;
}

/** One for each of SIMMC's prefabs, and one for an object that names none. */
export const GLOBAL_TOKENS = Array.from({ length: 346 }, (_, at) => `[OBJ_${at}]`);
const HIGHEST_COUNT = 141;

export function forbiddenIn({ descriptions, globalTokens }: CoreferenceInputs): ForbiddenInput[] {
  return [
    ...(descriptions === 'catalogue' ? ['catalogue' as const] : []),
    ...(globalTokens ? ['prefabs' as const] : []),
  ];
}

/** Stands in for the size of a picture that is not at hand. */
function extentOf({ objects }: SceneFile): number[] {
  return [0, 1].map((axis) => objects.reduce((far, { box }) => Math.max(far, box ? box[axis] + box[axis + 2] : 0), 1));
}

/** What the coreference model is told of each object in the scenes `names`. */
export async function describeObjects(
  names: string[],
  inputs: CoreferenceInputs,
  looking: Looking,
): Promise<DescribedScenes> {
  const files = await readSceneFiles(looking.data, names);
  const looks = inputs.features || inputs.descriptions === 'detector';
  const seen = looks ? await seeScenes(files, looking, { features: inputs.features }) : undefined;
  const prefabs = forbiddenIn(inputs).length ? await readPrefabs(looking.data) : new Map<string, never>();
  const tokens = new Map([...prefabs.keys()].map((path, at) => [path, GLOBAL_TOKENS[at]]));

  const describe = (name: string, file: SceneFile): DescribedObject[] => {
    const [width, height] = seen?.get(name)?.size ?? file.size ?? extentOf(file);
    const counted = new Map<string, number>();
    return file.objects.map(({ id, prefab = '', box }) => {
      const [detected, gold] = [seen?.get(name)?.objects.get(id), prefabs.get(prefab)];
      const label = { catalogue: gold && classOf(gold), detector: detected?.label, none: undefined }[
        inputs.descriptions
      ];
      const { colours, type } = splitLabel(label ?? '');
      const words = { both: [...colours, type], type: [type], colours, none: [] }[inputs.words];
      const count = (counted.get(type) ?? 0) + 1;
      counted.set(type, count);
      const [x, y, w, h] = (inputs.boxes && box) || [0, 0, 0, 0];
      return {
        id,
        name: inputs.globalTokens ? (tokens.get(prefab) ?? GLOBAL_TOKENS[GLOBAL_TOKENS.length - 1]) : String(id),
        label,
        description: words.join(' ').replaceAll('_', ' '),
        corners: [x / width, y / height, (x + w) / width, (y + h) / height],
        count: inputs.counts && label ? Math.min(count, HIGHEST_COUNT) : 0,
        features: detected?.features,
      };
    });
  };
  const scenes = new Map([...files].map(([name, file]) => [name, describe(name, file)]));
  return { scenes, ...(seen && { unseenScenes: files.size - seen.size }) };
}
