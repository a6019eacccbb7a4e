import type { ImageInput } from '@deixis/models';
import * as v from 'valibot';
import { validate } from './folder.js';

export type ObjectId = number | string;
/** x, y, width and height, in pixels. */
export type Box = [number, number, number, number];

export interface SceneObject {
  id: ObjectId;
  description?: string;
  box?: Box;
}

export interface Message {
  /** System messages are accepted and ignored. */
  role: 'user' | 'assistant' | 'system';
  content: string;
  /** The objects that the message is about. */
  objects?: ObjectId[];
}

export interface Conversation {
  /** A path in a conversation file; in a program, also an image's bytes, an ImageBitmap and so on. */
  image?: ImageInput;
  objects: SceneObject[];
  messages: Message[];
}

/** A conversation whose objects have yet to be found in its picture. */
export interface BareConversation {
  image: ImageInput;
  objects?: undefined;
  messages: Message[];
}

export const limits = { objects: 2000, descriptionLength: 2000, messageLength: 100_000 } as const;

const text = (limit: number): v.GenericSchema<string> =>
  v.pipe(v.string('must be text'), v.maxLength(limit, `is longer than the limit of ${limit} characters`));
const coordinate = v.pipe(v.number('must be a number'), v.finite('must be finite'));
const side = v.pipe(coordinate, v.minValue(0, 'a width or height cannot be negative'));
const id = v.union([v.pipe(v.number(), v.finite('must be finite')), v.string()], 'an id must be a number or a string');
const boxShape = 'must be [x, y, width, height]';
/** Programs in other languages often write a missing value as null. */
const optional = <T>(schema: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T | undefined> =>
  v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );

const objectSchema = v.object(
  {
    id,
    description: optional(text(limits.descriptionLength)),
    box: optional(
      v.pipe(v.array(v.unknown(), boxShape), v.length(4, boxShape), v.tuple([coordinate, coordinate, side, side])),
    ),
  },
  'must be an object with an id',
);

const messageSchema = v.object(
  {
    role: v.picklist(['user', 'assistant', 'system'], 'must be "user", "assistant" or "system"'),
    content: text(limits.messageLength),
    objects: optional(v.array(id, 'must be a list of ids')),
  },
  'must be an object with a role and content',
);

const messagesSchema = v.array(messageSchema, 'must be a list');

/** JSON's own arrays and objects are no images, but `{ width, height, data }` is. */
const isImage = (value: unknown): boolean =>
  typeof value === 'object' && value !== null
    ? !Array.isArray(value) && (value.constructor !== Object || 'data' in value)
    : typeof value === 'string';

const conversationSchema = v.object(
  {
    image: optional(v.custom<ImageInput>(isImage, 'must be a path')),
    objects: optional(
      v.pipe(
        v.custom<unknown[]>(Array.isArray, 'must be a list'),
        v.maxLength(limits.objects, (issue) => `${issue.received} objects pass the limit of ${limits.objects}`),
        v.array(objectSchema),
      ),
    ),
    messages: messagesSchema,
  },
  'a conversation must be an object with "messages", and "objects" or an "image"',
);

function checkIds(objects: SceneObject[], messages: Message[]): void {
  const places = new Map<ObjectId, number>();
  objects.forEach(({ id }, place) => {
    if (places.has(id)) {
      throw new Error(`objects[${place}].id: ${JSON.stringify(id)} is also the id of objects[${places.get(id)}]`);
    }
    places.set(id, place);
  });
  messages.forEach((message, turn) => {
    message.objects?.forEach((id, place) => {
      if (places.has(id)) return;
      const twin = objects.find((object) => String(object.id) === String(id));
      const hint = twin ? ` (${JSON.stringify(twin.id)} is a different id)` : '';
      throw new Error(`messages[${turn}].objects[${place}]: no object has the id ${JSON.stringify(id)}${hint}`);
    });
  });
}

function checkLastMessage(messages: Message[], prefix = ''): void {
  const last = messages.findLastIndex(({ role }) => role === 'user');
  if (last < 0) throw new Error(`${prefix}messages: there is no user message to resolve`);
  if (!messages[last].content.trim())
    throw new Error(`${prefix}messages[${last}].content: the message to resolve is empty`);
}

/** Checks a conversation's messages alone, for work that needs no scene. `subject` starts an error. */
export function parseMessages(value: unknown, subject: string): Message[] {
  const { messages } = validate(v.object({ messages: messagesSchema }, 'must be a conversation'), value, subject);
  checkLastMessage(messages, `${subject}: `);
  return messages;
}

/** Checks the parsed JSON of a conversation file. An error names the place of the first fault. */
export function parseConversation(value: unknown): Conversation | BareConversation {
  const { image, objects, messages } = validate(conversationSchema, value, '');
  if (!objects && !image)
    throw new Error("objects: is missing; list the scene's objects, or give an image to find them in");
  checkLastMessage(messages);
  checkIds(objects ?? [], messages);
  return { ...(image && { image }), ...(objects && { objects }), messages } as Conversation | BareConversation;
}

/** Whether the conversation can be resolved without looking at its picture. */
export function isDescribed(conversation: Conversation | BareConversation): boolean {
  const { image, objects } = conversation;
  return objects !== undefined && (!image || objects.every(({ box, description }) => !box || description?.trim()));
}
