import type { Answer, Message, SceneObject } from '@deixis/dialogue';

const MOST_NAMED = 4;

export interface Chosen extends SceneObject {
  score: number;
}

/** The referents or the candidates, from left to right. */
export function chosenObjects(answer: Answer, objects: SceneObject[]): Chosen[] {
  const byId = new Map(objects.map((object) => [object.id, object]));
  return (answer.ambiguous ? answer.candidates : answer.referents)
    .map((match) => ({ ...byId.get(match.id), ...match }))
    .sort((a, b) => (a.box?.[0] ?? 0) - (b.box?.[0] ?? 0));
}

export function nameOf({ id, description }: SceneObject): string {
  return description || `object ${id}`;
}

function words(ambiguous: boolean, chosen: Chosen[]): string {
  if (chosen.length === 0) return "That doesn't point to anything here.";
  const names = chosen.map((object) => `the ${nameOf(object)}`);
  const tellApart = chosen.length <= MOST_NAMED && new Set(names).size === names.length;
  const list = new Intl.ListFormat('en-GB', { type: ambiguous ? 'disjunction' : 'conjunction' }).format(names);
  if (ambiguous) return tellApart ? `Which one do you mean: ${list}?` : `Which of these ${chosen.length} do you mean?`;
  return tellApart ? `You mean ${list}.` : `You mean these ${chosen.length}.`;
}

/** The page's assistant only says what it understood, or asks. */
export function replyTo({ ambiguous }: Answer, chosen: Chosen[]): Message {
  return { role: 'assistant', content: words(ambiguous, chosen), objects: chosen.map(({ id }) => id) };
}
