import type { Phrase } from '../language/phrases.js';
import * as english from '../language/vocabulary.js';
import { type History, isIndefinite, type ReadPhrase, type Utterance } from './history.js';
import { read } from './match.js';
import type { Place, Scene, Thing } from './scene.js';
import { heading, type Placed, placed, rankBy, related } from './space.js';

/**
 * A literal reading of a phrase: the objects left after its words, the dialogue and its place have each had their say.
 * It is evidence for the network, which learns how far real speakers keep to it.
 */
export interface Narrowing {
  phrase: ReadPhrase;
  /** The objects that fit its words and are not ruled out. */
  fitting: Thing[];
  /** Those of them that the dialogue has in view. */
  salient: Thing[];
  chosen: Thing[];
  /** More objects are left than the phrase asks for. */
  unclear: boolean;
  /** It points at objects, unlike "a red mug" or "not the red one". */
  points: boolean;
  /** How well each object stands to the phrase's landmark. */
  nearness: (place: Place) => number;
}

/** Places whose scores are this close cannot be told apart. */
const SAME_PLACE = 0.03;

function within(things: Thing[], others: Iterable<Thing>): Thing[] {
  const allowed = new Set(others);
  return things.filter((thing) => allowed.has(thing));
}

function without(things: Thing[], others: Thing[]): Thing[] {
  const banned = new Set(others);
  return things.filter((thing) => !banned.has(thing));
}

const orElse = (things: Thing[], fallback: Thing[]): Thing[] => (things.length ? things : fallback);

/** The `count` best, and any that tie with the last of them. A plural takes the better half of the range. */
function best(things: Placed[], score: (place: Place) => number, count: number): Thing[] {
  const scores = rankBy(things, score).map(({ place }) => score(place));
  const bar =
    count === Infinity ? (scores[0] + scores[scores.length - 1]) / 2 : scores[Math.min(count, scores.length) - 1];
  return things.filter(({ place }) => score(place) >= bar - SAME_PLACE / Math.max(1, things.length / 8));
}

/** The objects of `fitting` in the latest mention that has at least `least` of them, in its order. */
function latest(fitting: Thing[], { mentions }: History, least: number): Thing[] {
  const allowed = new Set(fitting);
  for (const { things } of mentions) {
    const found = things.filter((thing) => allowed.has(thing));
    if (found.length >= least) return found;
  }
  return [];
}

/** What a clarifying question is about: the objects that it lists, or those that fit the user's message before it. */
function inQuestion(history: History): Thing[] {
  if (!history.clarifying) return [];
  if (history.mentions[0]?.age === 0) return history.mentions[0].things;
  return (history.previousUser?.phrases ?? []).flatMap(({ reading }) => (reading.descriptive ? reading.fitting : []));
}

function nearnessTo({ landmark }: Phrase, scene: Scene, history: History): Narrowing['nearness'] {
  if (!landmark) return () => 0;
  const { chosen } = narrow({ ...landmark.phrase, reading: read(landmark.phrase, scene) }, [], scene, history);
  const places = placed(chosen).slice(0, 16);
  return (place) =>
    Math.max(0, ...places.map((other) => (other.place === place ? 0 : related(place, landmark.relation, other.place))));
}

function byOrdinal({ ordinal = 0, ordinalFrom, count }: Phrase, fitting: Thing[], history: History): Thing[] {
  const needed = ordinal < 0 ? -ordinal : ordinal + 1;
  const spoken = ordinalFrom
    ? []
    : orElse(latest(fitting, history, Math.max(2, needed)), latest(fitting, history, needed));
  const boxed = placed(fitting);
  const row = boxed.length ? rankBy(boxed, heading([ordinalFrom ?? 'left'], boxed)) : ordinalFrom ? [] : fitting;
  const order = orElse(spoken, row);
  const length = count === Infinity ? 1 : count;
  const from = ordinal < 0 ? order.length + ordinal - length + 1 : ordinal;
  return ordinalFrom && !order.length ? fitting : order.slice(Math.max(0, from), Math.max(0, from + length));
}

function byPlace(phrase: ReadPhrase, things: Thing[], count: number, nearness: Narrowing['nearness']): Thing[] {
  const boxed = placed(things);
  if (!boxed.length) return things;
  if (boxed.some(({ place }) => nearness(place) > 0)) return best(boxed, nearness, count);
  if (phrase.directions.size) return best(boxed, heading(phrase.directions, boxed), count);
  const size = phrase.core.find(
    ({ stem }) => (stem === 'big' || stem === 'small') && !phrase.reading.details.includes(stem),
  );
  if (!size) return things;
  return best(
    boxed,
    ({ width, height }) => (size.stem === 'big' ? 0.25 : -0.25) * Math.log(width * height + 1e-9),
    count,
  );
}

/** "The jeans" may be one object or several, and is taken as one. */
function countOf({ count, determiner, core, reading }: ReadPhrase, fitting: Thing[]): number {
  const pairs = fitting.length > 0 && fitting.every(({ description }) => description.kind?.plural);
  const universal = english.determiners.get(determiner ?? '') === 'universal';
  return count === Infinity && pairs && !universal && (reading.descriptive || core.length) ? 1 : count;
}

/** "The black one" is of the kind last named: in this message, or else in those before it. */
function ofTopic(fitting: Thing[], utterances: (Utterance | undefined)[]): Thing[] {
  for (const { reading } of utterances.flatMap((utterance) => utterance?.phrases ?? [])) {
    const found = fitting.filter((thing) => reading.match(thing).kind >= 0.7);
    if (found.length) return found;
  }
  return fitting;
}

function narrow(phrase: ReadPhrase, excluded: Thing[], scene: Scene, history: History, said?: Utterance): Narrowing {
  const { reading } = phrase;
  const focus = history.mentions[0]?.things ?? [];
  const dismissed = phrase.other && !excluded.length && focus.length < reading.fitting.length ? focus : excluded;
  const fitting =
    phrase.negated && !reading.noun ? ofTopic(reading.fitting, [said]) : without(reading.fitting, dismissed);
  const count = countOf(phrase, fitting);
  const located = phrase.directions.size > 0 || phrase.landmark !== undefined;
  const dismissedSet = new Set(dismissed);
  const siblings = history.mentions.find(({ things }) => things.length > 1 && things.some((t) => dismissedSet.has(t)));
  const kinds = new Set(dismissed.map(({ description }) => description.kind?.stem));
  const alternatives = orElse(
    within(fitting, siblings?.things ?? []),
    fitting.filter(({ description }) => kinds.has(description.kind?.stem)),
  );
  const least = located ? 2 : Number.isFinite(count) ? count : reading.descriptive ? 2 : 1;
  const salient = orElse(alternatives, orElse(within(fitting, inQuestion(history)), latest(fitting, history, least)));
  const topical =
    reading.noun || !phrase.core.length
      ? fitting
      : ofTopic(fitting, [said, history.previousAssistant, history.previousUser]);
  // "The leftmost mug" and "all the mugs" range over the scene; "the one on the left" over what is in view.
  const sceneWide =
    reading.descriptive && (phrase.extreme || !!phrase.landmark || ['all', 'every'].includes(phrase.determiner ?? ''));
  const inView = sceneWide || phrase.determiner === 'everything' ? fitting : orElse(salient, topical);
  const nearness = nearnessTo(phrase, scene, history);
  const chosen =
    phrase.ordinal === undefined
      ? byPlace(phrase, inView, count, nearness)
      : byOrdinal(phrase, history.clarifying || phrase.ordinalFrom ? inView : fitting, history);
  const unanchored = !reading.descriptive && !salient.length && !located && phrase.determiner !== 'everything';
  const unclear =
    chosen.length > count || (unanchored && count === Infinity && chosen.length > 2 && phrase.determiner !== 'all');
  const points = !phrase.negated && !isIndefinite(phrase) && !reading.foreign;
  return { phrase, fitting, salient, chosen, unclear, points, nearness };
}

/** A phrase of no words, which fits everything. */
export function blankPhrase(scene: Scene): ReadPhrase {
  const flags = { extreme: false, negated: false, other: false, ordinal: undefined, ordinalFrom: undefined };
  const bare = {
    ...flags,
    start: 0,
    end: 0,
    core: [],
    tail: [],
    qualifiers: [],
    denied: [],
    determiner: undefined,
    count: 0,
  };
  return { ...bare, directions: new Set(), reading: read(bare, scene) };
}

export function narrowAll(said: Utterance, scene: Scene, history: History): Narrowing[] {
  const { phrases } = said;
  const refusals = phrases.filter(({ negated }) => negated).map((phrase) => narrow(phrase, [], scene, history, said));
  const excluded = refusals.flatMap(({ chosen, unclear, phrase }) =>
    unclear && !phrase.reading.descriptive ? [] : chosen,
  );
  const narrowings: Narrowing[] = [];
  const wanted = phrases.filter(({ negated }) => !negated);
  // "Not the red one", with nothing more, asks for the other one.
  if (!wanted.length && refusals.length && said.words[0].text === 'not')
    wanted.push({ ...blankPhrase(scene), count: 1, other: true });
  for (const phrase of wanted) {
    const taken = phrase.other ? narrowings.flatMap(({ chosen, unclear }) => (unclear ? [] : chosen)) : [];
    narrowings.push(narrow(phrase, [...excluded, ...taken], scene, history, said));
  }
  // In "I like the red mug, how much is it?" the pronoun adds no object, nor does "that" in "is that the red mug?".
  const isPronoun = ({ phrase }: Narrowing): boolean => !phrase.core.length && !phrase.directions.size && !phrase.other;
  const named = narrowings.filter((narrowing) => !isPronoun(narrowing) && narrowing.points);
  for (const narrowing of narrowings.filter(isPronoun)) {
    const first = named[0]?.phrase.start ?? Infinity;
    if (named.length && (narrowing.unclear || first < narrowing.phrase.start)) narrowing.points = false;
  }
  return [...narrowings, ...refusals];
}
