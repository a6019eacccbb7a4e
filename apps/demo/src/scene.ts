import type { Message, SceneObject } from '@deixis/dialogue';
import { parseConversation } from '@deixis/dialogue';

export interface Scene {
  picture?: Blob;
  /** Left out, they are found in the picture. */
  objects?: SceneObject[];
  messages: Message[];
  suggestions: string[];
}

const LIMIT_MEGABYTES = 16;

export async function exampleScene(): Promise<Scene> {
  const { image, objects, messages } = await (await fetch('example/shop.json')).json();
  return {
    picture: await (await fetch(`example/${image}`)).blob(),
    objects,
    messages: messages.slice(0, 2),
    suggestions: [
      'How much is that jacket?',
      'The green one.',
      'And the sweater?',
      'The shoes on the left',
      'Both jackets',
    ],
  };
}

async function readConversation(file: File): Promise<Omit<Scene, 'suggestions'>> {
  try {
    if (file.size > LIMIT_MEGABYTES * 2 ** 20) throw new Error(`it is over ${LIMIT_MEGABYTES} MB`);
    const value = JSON.parse(await file.text());
    const { objects, messages } = parseConversation(value);
    return { objects: value.objects ? objects : undefined, messages };
  } catch (error) {
    throw new Error(`${file.name}: ${(error as Error).message}`);
  }
}

/** A picture, a conversation file, or one of each. A page cannot open the picture that a file only names. */
export async function sceneOf(files: File[]): Promise<Scene> {
  const pictures = files.filter(({ type }) => type.startsWith('image/'));
  const others = files.filter((file) => !pictures.includes(file));
  if (pictures.length > 1 || others.length > 1)
    throw new Error('Choose one picture, one conversation file, or one of each.');
  const conversation = others[0] ? await readConversation(others[0]) : { messages: [] };
  if (!pictures[0] && !conversation.objects)
    throw new Error(`${others[0].name} lists no objects, so choose its picture together with it.`);
  return { ...conversation, picture: pictures[0], suggestions: [] };
}
