import { textBetween } from '../language/chunks.js';
import type { Phrase } from '../language/phrases.js';
import * as english from '../language/vocabulary.js';
import { type History, isIndefinite, type ReadPhrase, type Utterance } from './history.js';
import { read } from './match.js';
import type { Place, Scene, Thing } from './scene.js';
import { between, bySize, heading, type Placed, placed, rankBy, related } from './space.js';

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
const MOST_LANDMARKS = 12;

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
  const placesOf = (phrase: Phrase): Place[] => {
    const { chosen } = narrow({ ...phrase, reading: read(phrase, scene) }, [], scene, history);
    return placed(chosen)
      .slice(0, MOST_LANDMARKS)
      .map(({ place }) => place);
  };
  const { relation, second } = landmark;
  const places = placesOf(landmark.phrase);
  const others = second ? placesOf(second) : places;
  const standing = (place: Place, other: Place): number =>
    relation === 'between' && (second || places.length > 1)
      ? Math.max(0, ...others.map((far) => between(place, other, far)))
      : related(place, relation, other);
  const nearness = new Map(
    placed(scene.things).map(({ place }) => [
      place,
      Math.max(0, ...places.map((other) => (other === place ? 0 : standing(place, other)))),
    ]),
  );
  return (place) => nearness.get(place) ?? 0;
}

function byOrdinal(
  { ordinal = 0, ordinalFrom, count, directions }: Phrase,
  fitting: Thing[],
  history: History,
): Thing[] {
  const needed = ordinal < 0 ? -ordinal : ordinal + 1;
  const spoken = ordinalFrom
    ? []
    : orElse(latest(fitting, history, Math.max(2, needed)), latest(fitting, history, needed));
  // "The second in the bottom row"
  const level = [...directions].find((way) => way === 'top' || way === 'bottom');
  const boxed = placed(level ? best(placed(fitting), heading([level], placed(fitting)), Infinity) : fitting);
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
  const { core, reading } = phrase;
  const word = core.find(({ text, stem }) => english.sizes.has(text) && !reading.details.includes(stem));
  const size = english.sizes.get(word?.text ?? '');
  return size ? best(boxed, bySize[size], count) : things;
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
    phrase.negated && !reading.noun && reading.descriptive
      ? ofTopic(reading.fitting, [said])
      : without(reading.fitting, dismissed);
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
    reading.noun || !phrase.core.length || phrase.core[0].stem === 'thing'
      ? fitting
      : ofTopic(fitting, [said, history.previousAssistant, history.previousUser]);
  // "The leftmost mug" and "all the mugs" range over the scene; "the one on the left" over what is in view.
  const sceneWide =
    (reading.descriptive && (phrase.extreme || ['all', 'every'].includes(phrase.determiner ?? ''))) ||
    (!!phrase.landmark && (reading.descriptive || !history.clarifying));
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

/** After a list, "which one is cheaper?" is about all of it. */
function choosing({ phrases }: Utterance, { mentions }: History): ReadPhrase[] {
  const [phrase] = phrases;
  const listed = mentions[0]?.age === 0 && mentions[0].things.length > 1;
  const asks = phrases.length === 1 && phrase.determiner === 'which' && !phrase.reading.descriptive;
  return listed && asks ? [{ ...phrase, determiner: 'those', count: Infinity, core: [] }] : phrases;
}

/** Whether `next` takes the place of `first`: "the mug, the blue one", or "the red mug. No wait, the blue one". */
function replaces(next: Narrowing, first: Narrowing, { words }: Utterance): boolean {
  const gap = textBetween(words, first.phrase.end, next.phrase.start);
  if (/\b(no (, )?wait|wait (, )?no|i meant?)( ,)?$/.test(gap)) return next.points;
  const narrower =
    first.unclear && !next.unclear && next.chosen.length > 0 && !without(next.chosen, first.chosen).length;
  return narrower && !next.phrase.reading.noun && /^[,.]?$/.test(gap);
}

export function narrowAll(said: Utterance, scene: Scene, history: History): Narrowing[] {
  const phrases = choosing(said, history);
  const refusals = phrases.filter(({ negated }) => negated).map((phrase) => narrow(phrase, [], scene, history, said));
  const excluded = refusals.flatMap(({ chosen, unclear, phrase }) =>
    unclear && !phrase.reading.descriptive ? [] : chosen,
  );
  const narrowings: Narrowing[] = [];
  const wanted = phrases.filter(({ negated }) => !negated);
  // "Not the red one", with nothing more, asks for the other one.
  if (
    !wanted.length &&
    refusals.length &&
    /^((no|nope|sorry|thats) (, )?(the )?)?(not|wrong)\b/.test(textBetween(said.words, 0, 4))
  )
    wanted.push({ ...blankPhrase(scene), count: 1, other: true });
  for (const phrase of wanted) {
    const taken = phrase.other ? narrowings.flatMap(({ chosen, unclear }) => (unclear ? [] : chosen)) : [];
    narrowings.push(narrow(phrase, [...excluded, ...taken], scene, history, said));
  }
  for (const [at, next] of narrowings.entries()) {
    if (at && replaces(next, narrowings[at - 1], said)) narrowings[at - 1].points = false;
  }
  // In "I like the red mug, how much is it?" the pronoun adds no object, nor does "that" in "is that the red mug?".
  const isPronoun = ({ phrase }: Narrowing): boolean => !phrase.core.length && !phrase.directions.size && !phrase.other;
  const named = narrowings.filter((narrowing) => !isPronoun(narrowing) && narrowing.points);
  for (const narrowing of narrowings.filter(isPronoun)) {
    const first = named[0]?.phrase.start ?? Infinity;
    const equated =
      first >= narrowing.phrase.end && /^(is|was)?$/.test(textBetween(said.words, narrowing.phrase.end, first));
    if (named.length && (narrowing.unclear || equated || first < narrowing.phrase.start)) narrowing.points = false;
  }
  return [...narrowings, ...refusals];
}
