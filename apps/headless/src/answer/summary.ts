import type { Message, SceneObject } from '@deixis/dialogue';
import { percent } from '../io/format.js';
import { plain } from '../io/terminal.js';
import type { Moment } from '../jobs/resolve.js';

/** What the terminal and the picture both say about a moment. */
export interface Summary {
  /** The messages up to the one that was resolved. */
  messages: Message[];
  ambiguous: boolean;
  verdict: string;
  chosen: (SceneObject & { score: number })[];
}

export function summarise({ conversation, answer }: Moment): Summary {
  const { ambiguous } = answer;
  const objects = new Map(conversation.objects.map((object) => [object.id, object]));
  const chosen = (ambiguous ? answer.candidates : answer.referents).map((match) => ({
    ...objects.get(match.id),
    ...match,
  }));
  const count = `${chosen.length || 'no'} object${chosen.length > 1 ? 's' : ''}`;
  const verdict = ambiguous
    ? `Ambiguous (${percent(answer.ambiguity)}): ${chosen.length ? `it could mean ${count}` : 'no object fits well'}`
    : `Clear: it means ${count}`;
  const end = conversation.messages.findLastIndex(({ role }) => role === 'user') + 1;
  return { messages: conversation.messages.slice(0, end), ambiguous, verdict, chosen };
}

/** Somebody's text as one inert line of at most `limit` characters. */
export function excerpt(text: string | number, limit: number): string {
  const characters = [...String(text).slice(0, 2 * limit + 2)];
  return plain(characters.length > limit ? `${characters.slice(0, limit - 1).join('')}…` : text);
}

export function nameOfObject({ id, description }: SceneObject, limit: number): string {
  return excerpt(description || `object ${id}`, limit);
}
