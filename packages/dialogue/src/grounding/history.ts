import type { Conversation, Message } from '../conversation.js';
import { textBetween } from '../language/chunks.js';
import { findPhrases, type Phrase } from '../language/phrases.js';
import * as english from '../language/vocabulary.js';
import { splitWords, type Word } from '../language/words.js';
import { type Reading, read } from './match.js';
import type { Scene, Thing } from './scene.js';
import { towards } from './space.js';

/** Older messages count only by the objects that they list. */
const MESSAGES_READ = 16;
const WORDS_READ = 200;
/** A longer question with "or" in it is an offer. */
const LONGEST_CHOICE = 14;

export interface ReadPhrase extends Phrase {
  reading: Reading;
}

export interface Utterance {
  words: Word[];
  phrases: ReadPhrase[];
}

/** A message that listed objects. */
export interface Mention {
  /** In the order in which the text names them, where it does. */
  things: Thing[];
  /** User messages since. */
  age: number;
  stems: Set<string>;
  /** The user asked about these objects; the assistant did not bring them up. */
  requested: boolean;
}

/** What the dialogue has said of one object. */
export interface Record {
  /** The latest first. */
  mentions: Mention[];
  /** The phrases that were used for it. */
  names: Phrase[];
}

export interface History {
  /** The latest first. */
  mentions: Mention[];
  records: Map<Thing, Record>;
  previousUser: Utterance | undefined;
  previousAssistant: Utterance | undefined;
  /** The assistant has just asked which object the user meant. */
  clarifying: boolean;
}

export function readUtterance(words: Word[], scene: Scene): Utterance {
  return { words, phrases: findPhrases(words, scene).map((phrase) => ({ ...phrase, reading: read(phrase, scene) })) };
}

export const isIndefinite = ({ determiner }: Phrase): boolean =>
  english.determiners.get(determiner ?? '') === 'indefinite';

/** Gives each object the phrase that fits it best, one object to a singular phrase. */
function align(things: Thing[], phrases: ReadPhrase[]): Map<Thing, ReadPhrase> {
  const specific = phrases.filter((phrase) => phrase.reading.descriptive || phrase.directions.size);
  const pairs = things.flatMap((thing, place) =>
    specific.map((phrase, order) => {
      const { score, consistent } = phrase.reading.match(thing);
      const side = [...phrase.directions].reduce((sum, way) => sum + (thing.place ? towards[way](thing.place) : 0), 0);
      return { thing, phrase, fit: score + Number(consistent) + 0.3 * side - 0.02 * Math.abs(place - order) };
    }),
  );
  const aligned = new Map<Thing, ReadPhrase>();
  const uses = new Map<Phrase, number>();
  for (const { thing, phrase } of pairs.sort((a, b) => b.fit - a.fit)) {
    const used = uses.get(phrase) ?? 0;
    if (aligned.has(thing) || used >= phrase.count) continue;
    aligned.set(thing, phrase);
    uses.set(phrase, used + 1);
  }
  return aligned;
}

/** "Which one?" does, and so does "Red or blue?" after a phrase that fits too many objects. */
function asksWhich({ words }: Utterance, request?: Utterance): boolean {
  const has = (word: string): boolean => words.some(({ text }) => text === word);
  if (!has('?')) return /(^|[,.] )which /.test(textBetween(words, 0, words.length)) && has('you');
  if (words.some(({ text }) => english.clarifyingWords.has(text))) return true;
  const vague = requestsOf(request).some(({ reading, count }) => reading.descriptive && reading.fitting.length > count);
  return vague && has('or') && words.length <= LONGEST_CHOICE;
}

/** The objects that `phrases` single out by their words alone. */
function singledOut(phrases: ReadPhrase[]): Thing[] {
  const exact = phrases.filter(
    ({ reading, count, negated }) =>
      reading.descriptive && !reading.foreign && !negated && reading.fitting.length <= count,
  );
  return exact.flatMap(({ reading }) => reading.fitting);
}

const requestsOf = (utterance: Utterance | undefined): ReadPhrase[] =>
  (utterance?.phrases ?? []).filter((phrase) => phrase.determiner && !isIndefinite(phrase));

/** Reads `messages`, which precede the one to resolve. */
export function readHistory({ objects, messages }: Conversation, scene: Scene): History {
  const byId = new Map(objects.map(({ id }, index) => [id, scene.things[index]]));
  const recent = new Map<Message | undefined, Utterance>(
    messages
      .slice(-MESSAGES_READ)
      .map((message) => [message, readUtterance(splitWords(message.content).slice(0, WORDS_READ), scene)]),
  );
  const mentions: Mention[] = [];
  const records = new Map<Thing, Record>();
  let age = 0;
  for (let at = messages.length - 1; at >= 0; at--) {
    const message = messages[at];
    const utterance = recent.get(message);
    const requests = messages[at - 1]?.role === 'user' ? requestsOf(recent.get(messages[at - 1])) : [];
    // A message with no list is about what it names; a reply that names nothing, about what was asked.
    const implied = (): Thing[] => {
      if (message.role === 'user')
        return messages[at + 1]?.role === 'assistant' ? [] : singledOut(requestsOf(utterance));
      const named = singledOut(utterance?.phrases ?? []);
      return named.length || !utterance || asksWhich(utterance) ? named : singledOut(requests);
    };
    const things = [...new Set(message.objects?.map((id) => byId.get(id) as Thing) ?? implied())];
    if (things.length) {
      const [named, asked] = [align(things, utterance?.phrases ?? []), align(things, requests)];
      const start = (thing: Thing): number => named.get(thing)?.start ?? 0;
      const mention = {
        things: named.size === things.length ? things.toSorted((a, b) => start(a) - start(b)) : things,
        age,
        stems: new Set(utterance?.words.map(({ stem }) => stem)),
        requested: asked.size > 0,
      };
      mentions.push(mention);
      for (const thing of things) {
        const record = records.get(thing) ?? { mentions: [], names: [] };
        record.mentions.push(mention);
        record.names.push(...[named.get(thing), asked.get(thing)].filter((phrase) => phrase !== undefined));
        records.set(thing, record);
      }
    }
    if (message.role === 'user') age++;
  }
  const previousUser = recent.get(messages.findLast(({ role }) => role === 'user'));
  const previousAssistant = messages.at(-1)?.role === 'assistant' ? recent.get(messages.at(-1)) : undefined;
  const clarifying = previousAssistant !== undefined && asksWhich(previousAssistant, previousUser);
  return { mentions, records, previousUser, previousAssistant, clarifying };
}
