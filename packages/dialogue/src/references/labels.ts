import * as v from 'valibot';
import type { Message } from '../conversation.js';
import { decodeText, type Folder, parseJson, validate } from '../folder.js';
import { type Reference, referencesSchema } from './reference.js';

/** A user message, last in `messages`, under the data set's numbers. */
export interface Turn {
  dialogue: number;
  turn: number;
  messages: Message[];
}

export interface Label extends Turn {
  references: Reference[];
  /** The model that wrote `references`. */
  model: string;
}

const VERSION = 1;

const labelSchema = v.object(
  {
    version: v.literal(VERSION, ({ received }) => `is ${received}, and this Deixis reads version ${VERSION}`),
    dialogue: v.number('must be a number'),
    turn: v.number('must be a number'),
    model: v.string('must be text'),
    references: referencesSchema,
    messages: v.pipe(
      v.array(v.object({ role: v.picklist(['user', 'assistant']), content: v.string('must be text') })),
      v.check((messages) => messages.at(-1)?.role === 'user', 'must end with a user message'),
    ),
  },
  'must be a label',
);

export const labelFile = (split: string): string => `${split}.jsonl`;

export const turnKey = ({ dialogue, turn }: Pick<Turn, 'dialogue' | 'turn'>): string => `${dialogue}/${turn}`;

/** One line of a label file, with its line end. */
export function formatLabel({ dialogue, turn, model, references, messages }: Label): string {
  const said = messages.map(({ role, content }) => ({ role, content }));
  return `${JSON.stringify({ version: VERSION, dialogue, turn, model, references, messages: said })}\n`;
}

export function jsonLines(text: string, file: string): { value: unknown; line: number; place: string }[] {
  return text.split(/\r\n?|\n/).flatMap((json, at) => {
    const place = `${file}, line ${at + 1}`;
    return json.trim() ? [{ value: parseJson(json, place), line: at + 1, place }] : [];
  });
}

/** The labels by `turnKey`. Of two lines about one turn the later counts, so a correction can be appended. */
export function parseLabels(text: string, file: string): Map<string, Label> {
  const labels = new Map<string, Label>();
  for (const { value, place } of jsonLines(text, file)) {
    const { version: _, ...label } = validate(labelSchema, value, place);
    labels.set(turnKey(label), label);
  }
  return labels;
}

/** Reads a split from a folder that `deixis label` wrote. */
export async function readLabels(folder: Folder, split: string): Promise<Map<string, Label>> {
  const file = labelFile(split);
  const bytes = await folder.read(file);
  if (!bytes) throw new Error(`${folder.name} has no file ${file}; "deixis label --split ${split}" writes it`);
  return parseLabels(decodeText(bytes, file), file);
}
