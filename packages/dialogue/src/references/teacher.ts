import * as v from 'valibot';
import type { Message } from '../conversation.js';
import { parseJson, validate } from '../folder.js';
import { distinct, type Reference, referencesSchema, slots } from './reference.js';

const INSTRUCTIONS = `List the items in the scene that the user's LAST message refers to. For each, give:
- type: what it is, such as "lamp"
- attributes: what it looks like (colour, pattern, shape), or ""
- position: where it is, or ""
Use the dialogue's own words. Use earlier messages only to learn what "it" or "that one" may mean, and then list every item that fits. Price, size, brand and rating are not attributes. If the message refers to no item, the list is empty.`;

const EXAMPLES: [dialogue: string, ...references: [string, string, string][]][] = [
  [
    'User: Any mugs?\nAssistant: The green one on the top shelf, or the striped one by the till.\nUser (LAST): How much is that one?',
    ['mug', 'green', 'on the top shelf'],
    ['mug', 'striped', 'by the till'],
  ],
  [
    'User: Add the red scarf to my cart.\nAssistant: Done.\nUser (LAST): What are the brand and size of the gloves?',
    ['gloves', '', ''],
  ],
  [
    'User: I need a desk.\nAssistant: How about the white one in front?\nUser (LAST): Who makes the black stool on the left?',
    ['stool', 'black', 'on the left'],
  ],
];

function record(properties: Record<string, object>): Record<string, unknown> {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

/** The JSON Schema of a reply. It has no bounds, since a strict endpoint refuses keywords that it does not know. */
export const teacherReplySchema = record({
  references: { type: 'array', items: record(Object.fromEntries(slots.map((slot) => [slot, { type: 'string' }]))) },
});

/** The chat that asks an LLM about the last of `messages`. Only its last entry varies, so a server can cache the rest. */
export function teacherPrompt(messages: Message[]): Pick<Message, 'role' | 'content'>[] {
  const lines = messages.map(({ role, content }, at) => {
    const speaker = at === messages.length - 1 ? 'User (LAST)' : role === 'user' ? 'User' : 'Assistant';
    return `${speaker}: ${content.replace(/\s+/g, ' ').trim()}`;
  });
  const examples = EXAMPLES.flatMap(([dialogue, ...rows]): Message[] => {
    const references = rows.map(([type, attributes, position]) => ({ type, attributes, position }));
    return [
      { role: 'user', content: dialogue },
      { role: 'assistant', content: JSON.stringify({ references }) },
    ];
  });
  return [{ role: 'system', content: INSTRUCTIONS }, ...examples, { role: 'user', content: lines.join('\n') }];
}

/** Checks a reply, since not every endpoint enforces the schema. */
export function parseTeacherReply(text: string): Reference[] {
  const schema = v.object({ references: referencesSchema }, 'must be an object');
  return distinct(validate(schema, parseJson(text, 'the reply'), 'the reply').references);
}
