import * as v from 'valibot';
import type { Conversation, Message, SceneObject } from '../conversation.js';
import { type Folder, readJson } from '../folder.js';
import { readCatalogue } from './catalogue.js';
import type { Dialogue } from './dialogues.js';

export const descriptionSources = ['catalogue', 'none'] as const;
export type DescriptionSource = (typeof descriptionSources)[number];
export type Scenes = ReadonlyMap<string, SceneObject[]>;

const FILES_AT_ONCE = 32;

const sceneObject = v.object({
  index: v.number(),
  prefab_path: v.optional(v.string()),
  bbox: v.optional(v.tuple([v.number(), v.number(), v.number(), v.number()])),
});
const sceneFile = v.object({ scenes: v.tuple([v.object({ objects: v.array(sceneObject) })]) });

/** The scenes that `dialogues` take place in, by name. */
export async function readScenes(data: Folder, dialogues: Dialogue[], source: DescriptionSource): Promise<Scenes> {
  const catalogue = source === 'catalogue' ? await readCatalogue(data) : undefined;
  const names = [...new Set(dialogues.flatMap(({ exchanges }) => exchanges.map(({ scene }) => scene)))];
  const scenes = new Map<string, SceneObject[]>();
  const readScene = async (name: string): Promise<void> => {
    const file = await readJson(data, `public/${name}_scene.json`, sceneFile);
    const objects = new Map<number, SceneObject>();
    for (const { index, prefab_path = '', bbox } of file.scenes[0].objects) {
      // SIMMC stores x, y, height, width.
      const box: SceneObject['box'] = bbox && [bbox[0], bbox[1], Math.max(0, bbox[3]), Math.max(0, bbox[2])];
      objects.set(index, { id: index, description: catalogue?.get(prefab_path), box });
    }
    scenes.set(name, [...objects.values()]);
  };
  for (let at = 0; at < names.length; at += FILES_AT_ONCE) {
    await Promise.all(names.slice(at, at + FILES_AT_ONCE).map(readScene));
  }
  return scenes;
}

/**
 * What a system may know when the user speaks at `position`: the current scene, and earlier messages with the
 * assistant's objects. The reply to this turn and every user annotation stay out.
 */
export function turnAt({ exchanges }: Dialogue, position: number, scenes: Scenes): Conversation {
  const objects = scenes.get(exchanges[position].scene) as SceneObject[];
  const present = new Set(objects.map(({ id }) => id));
  const earlier = exchanges.slice(0, position).flatMap(({ user, reply = '', replyObjects }): Message[] => [
    { role: 'user', content: user },
    { role: 'assistant', content: reply, objects: replyObjects?.filter((id) => present.has(id)) },
  ]);
  return { objects, messages: [...earlier, { role: 'user', content: exchanges[position].user }] };
}
