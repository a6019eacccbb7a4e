import * as v from 'valibot';
import { type Message, parseMessages } from '../conversation.js';
import { type Folder, validate } from '../folder.js';
import { readDialogues, type Split } from '../simmc/dialogues.js';
import { jsonLines, type Turn, turnKey } from './labels.js';

/** What the user and the assistant have said, up to the last user message. */
export function spoken(messages: Message[]): Message[] {
  return messages
    .slice(0, messages.findLastIndex(({ role }) => role === 'user') + 1)
    .flatMap(({ role, content }) => (role === 'system' ? [] : [{ role, content }]));
}

/** SIMMC 2.1's ambiguous turns, which are the ones that the second paper labels, or all its turns. */
export async function turnsToLabel(data: Folder, split: Split, { all = false } = {}): Promise<Turn[]> {
  return (await readDialogues(data, '2.1', split)).flatMap(({ id, exchanges }) => {
    const messages = exchanges.flatMap(({ user, reply = '' }): Message[] => [
      { role: 'user', content: user },
      { role: 'assistant', content: reply },
    ]);
    return exchanges.flatMap(({ index, ambiguous }, at) =>
      all || ambiguous ? [{ dialogue: id, turn: index, messages: messages.slice(0, 2 * at + 1) }] : [],
    );
  });
}

const numbered = v.optional(v.number('must be a number'));
const lineSchema = v.object({ dialogue: numbered, turn: numbered }, 'must be a conversation');

/** One conversation a line. Each is numbered by its line, unless it has numbers of its own, as a label has. */
export function parseTurns(text: string, file: string): Turn[] {
  const seen = new Set<string>();
  return jsonLines(text, file).map(({ value, line, place }) => {
    const { dialogue = line, turn = 0 } = validate(lineSchema, value, place);
    const key = turnKey({ dialogue, turn });
    if (seen.has(key)) throw new Error(`${place}: an earlier line is also turn ${turn} of dialogue ${dialogue}`);
    seen.add(key);
    return { dialogue, turn, messages: spoken(parseMessages(value, place)) };
  });
}
