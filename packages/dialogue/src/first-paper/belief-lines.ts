import * as v from 'valibot';
import { amount, fraction, whole } from '../loop/settings.js';
import type { Exchange } from '../simmc/dialogues.js';
import type { Turn } from '../simmc/system.js';

export const generativeEntries = {
  /** How many exchanges the prompt has, the user's turn included. */
  exchanges: whole(1),
  /** Whether each reply is followed by its objects, between `<SOM>` and `<EOM>`. */
  objectIds: v.boolean(),
  /** A longer prompt loses its oldest tokens. */
  promptLength: whole(1),
  /** A temperature of 0 takes the likeliest token. */
  decoding: v.strictObject({ temperature: amount, topP: fraction, seed: whole(0), maxNewTokens: whole(1) }),
};

export const generativeSchema = v.object(generativeEntries);
export type GenerativeSettings = v.InferOutput<typeof generativeSchema>;

export const MARKERS = ['<EOS>', '<EOB>', '<SOM>', '<EOM>'];

export function promptOf({ user, earlier }: Turn, { exchanges, objectIds }: GenerativeSettings): string {
  const parts = [...earlier.map((each) => each.user), user].map((said, at) => {
    if (at === 0) return `User : ${said}`;
    const { reply = '', replyObjects = [] } = earlier[at - 1];
    return `System : ${reply} ${objectIds ? `<SOM> ${replyObjects.join(', ')} <EOM> ` : ''}User : ${said}`;
  });
  return `${parts.slice(-exchanges).join(' ')} => Belief State :`;
}

/** The official script writes a slot's value with Python's `str`. */
function asPython(value: unknown, isInside = false): string {
  if (typeof value === 'string') return isInside ? `'${value}'` : value.trim();
  if (Array.isArray(value)) return `[${value.map((item) => asPython(item, true)).join(', ')}]`;
  return JSON.stringify(value);
}

/** What follows the prompt: the belief state and the reply, or with `objectsOnly` a belief state of objects alone. */
export function continuationOf(exchange: Exchange, objectsOnly: boolean): string {
  const objects = `< ${(exchange.referents ?? []).join(', ')} > <EOB>`;
  if (objectsOnly) return ` () ${objects}`;
  const { act = '', slots = {}, requests = [], reply = '' } = exchange;
  const filled = Object.entries(slots).map(([slot, value]) => `${slot} = ${asPython(value)}`);
  return ` ${act} [ ${filled.join(', ')} ] (${requests.join(', ')}) ${objects} ${reply} <EOS>`;
}

/** The act and slot names, which become tokens. */
export function namesIn(exchanges: Exchange[]): string[] {
  const names = exchanges.flatMap(({ act = '', slots = {}, requests = [] }) => [
    act,
    ...Object.keys(slots),
    ...requests,
  ]);
  return [...new Set(names)].filter(Boolean).sort();
}
