import * as v from 'valibot';
import type { Box, Conversation, Message, SceneObject } from '../conversation.js';
import { type Folder, readJson } from '../folder.js';
import { slices } from '../loop/order.js';
import { readCatalogue } from './catalogue.js';
import type { Dialogue } from './dialogues.js';
import { type Turn, viewOf } from './system.js';

export const descriptionSources = ['catalogue', 'detector', 'none'] as const;
export type DescriptionSource = (typeof descriptionSources)[number];
export type Scenes = ReadonlyMap<string, SceneObject[]>;

export interface SceneFile {
  objects: { id: number; prefab?: string; box?: Box }[];
  /** The picture's width and height, which the official files do not give. */
  size?: [number, number];
}

const FILES_AT_ONCE = 32;

const sceneObject = v.object({
  index: v.number(),
  prefab_path: v.optional(v.string()),
  bbox: v.optional(v.tuple([v.number(), v.number(), v.number(), v.number()])),
});
const size = v.nullish(v.tuple([v.number(), v.number()]));
const sceneFile = v.object({ scenes: v.tuple([v.object({ objects: v.array(sceneObject) })]), image_size: size });

/** Scenes `X` and `m_X` number their objects differently, so one never stands in for the other. */
export async function readSceneFiles(data: Folder, names: Iterable<string>): Promise<Map<string, SceneFile>> {
  const read = async (name: string): Promise<[string, SceneFile]> => {
    const file = await readJson(data, `public/${name}_scene.json`, sceneFile);
    const objects = new Map<number, SceneFile['objects'][number]>();
    for (const { index, prefab_path, bbox } of file.scenes[0].objects) {
      // SIMMC stores x, y, height, width.
      const box: Box | undefined = bbox && [bbox[0], bbox[1], Math.max(0, bbox[3]), Math.max(0, bbox[2])];
      objects.set(index, { id: index, prefab: prefab_path, box });
    }
    return [name, { objects: [...objects.values()], size: file.image_size ?? undefined }];
  };
  const scenes: [string, SceneFile][] = [];
  for (const some of slices([...new Set(names)], FILES_AT_ONCE)) scenes.push(...(await Promise.all(some.map(read))));
  return new Map(scenes);
}

export function describeScenes(
  files: ReadonlyMap<string, SceneFile>,
  describe: (object: SceneFile['objects'][number], scene: string) => string | undefined,
): Scenes {
  return new Map(
    [...files].map(([name, { objects }]) => [
      name,
      objects.map((object) => ({ id: object.id, description: describe(object, name), box: object.box })),
    ]),
  );
}

/** The scenes that `dialogues` take place in, by name. */
export async function readScenes(data: Folder, dialogues: Dialogue[], source: 'catalogue' | 'none'): Promise<Scenes> {
  const catalogue = source === 'catalogue' ? await readCatalogue(data) : undefined;
  const names = dialogues.flatMap(({ exchanges }) => exchanges.map(({ scene }) => scene));
  return describeScenes(await readSceneFiles(data, names), ({ prefab = '' }) => catalogue?.get(prefab));
}

export function conversationOf({ scene, user, earlier }: Turn, scenes: Scenes): Conversation {
  const objects = scenes.get(scene) as SceneObject[];
  const present = new Set(objects.map(({ id }) => id));
  const before = earlier.flatMap(({ user, reply = '', replyObjects }): Message[] => [
    { role: 'user', content: user },
    { role: 'assistant', content: reply, objects: replyObjects?.filter((id) => present.has(id)) },
  ]);
  return { objects, messages: [...before, { role: 'user', content: user }] };
}

/** The turn at `position`, as a resolver takes it. */
export function turnAt(dialogue: Dialogue, position: number, scenes: Scenes): Conversation {
  return conversationOf(viewOf(dialogue, position), scenes);
}
