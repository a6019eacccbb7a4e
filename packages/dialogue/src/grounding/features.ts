import { isCategory } from '../language/categories.js';
import * as english from '../language/vocabulary.js';
import type { Word } from '../language/words.js';
import { type History, isIndefinite, type Mention, type Utterance } from './history.js';
import { isStructural, type Reading } from './match.js';
import { blankPhrase, type Narrowing } from './narrow.js';
import type { Place, Scene, Thing } from './scene.js';
import { heading, placed, rankBy, towards } from './space.js';

/** Booleans count as 0 and 1. Every number stays within a few units of zero, whatever the scene's size. */
export type Features = (number | boolean)[];
type Describer = (thing: Thing) => Features;

const WORDS_COMPARED = 12;

const oneHot = (value: number | undefined, size: number): Features =>
  Array.from({ length: size }, (_, i) => value !== undefined && Math.min(value, size - 1) === i);
const inverse = (count: number): number => (count ? 1 / count : 0);
const amount = (count: number): number => Math.log1p(Math.min(count, 100)) / 3;
const hasAny = (words: Word[], set: ReadonlySet<string>): boolean => words.some(({ text }) => set.has(text));
const taken = ({ stems }: Mention): boolean => [...english.takingWords].some((word) => stems.has(word));

/** Membership of a group, and the share of it that one member is. */
function membership(things: Thing[]): Describer {
  const members = new Set(things);
  return (thing) => (members.has(thing) ? [1, inverse(members.size)] : [0, 0]);
}

/** Where an object stands among `things` by `score`: first, second, its rank, and its distance from the first. */
function standing(things: Thing[], score: ((place: Place) => number) | undefined): Describer {
  const order = score ? rankBy(placed(things), score) : [];
  const ranks = new Map<Thing, number>(order.map((thing, rank) => [thing, rank]));
  return (thing) => {
    const rank = ranks.get(thing);
    if (rank === undefined || !score || order.length < 2) return [0, 0, 0, 0];
    const gap = score(order[rank].place) - score(order[rank ? 0 : 1].place);
    return [rank === 0, rank === 1, 1 - (2 * rank) / (order.length - 1), Math.tanh(2 * gap)];
  };
}

function wording(reading: Reading): Describer {
  return (thing) => {
    const match = reading.match(thing);
    const margin = Math.max(-2, Math.min(0, match.score - reading.bestScore) / 2);
    const colours = [
      match.coloursSaid,
      match.coloursHad,
      match.coloursSaid * match.coloursHad === 1,
      match.firstColour,
    ];
    return [
      match.kind,
      match.kind === 1,
      ...colours,
      match.shade,
      match.detailsHad,
      match.detailsLacked,
      margin,
      match.consistent,
    ];
  };
}

/** How the phrase agrees with those used for the object before: "the grey coat on the back rack". */
function echo({ phrase }: Narrowing, history: History): (thing: Thing) => number[] {
  const stems = (words: Word[]): Set<string> => new Set(words.map(({ stem }) => stem));
  const [core, tail] = [stems(phrase.core), stems(phrase.tail)];
  const shared = (said: Set<string>, words: Word[]): number =>
    [...stems(words)].filter((stem) => said.has(stem)).length * inverse(said.size);
  const opposites = [
    ['left', 'right'],
    ['top', 'bottom'],
    ['front', 'back'],
  ] as const;
  return (thing) => {
    const names = history.records.get(thing)?.names ?? [];
    const most = (score: (name: (typeof names)[number]) => number): number => Math.max(0, ...names.map(score));
    const sign = (ways: Set<string>, [a, b]: readonly string[]): number => Number(ways.has(a)) - Number(ways.has(b));
    const agreement = (name: (typeof names)[number]): number[] =>
      opposites.map((axis) => sign(phrase.directions, axis) * sign(name.directions, axis));
    return [
      most((name) => shared(core, name.core)),
      most((name) => shared(tail, [...name.core, ...name.tail])),
      most((name) => Number(agreement(name).includes(1))),
      most((name) => Number(agreement(name).includes(-1))),
    ];
  };
}

/** What a phrase is like, whatever the object. */
function phraseShape({ phrase, fitting, salient, chosen, unclear, points }: Narrowing): Features {
  const { reading, count } = phrase;
  const determiner = english.determiners.get(phrase.determiner ?? '');
  return [
    ...[points, unclear, phrase.negated, phrase.other, phrase.extreme, !!phrase.landmark, phrase.ordinal !== undefined],
    ...[isIndefinite(phrase), determiner === 'definite', determiner === 'demonstrative', !phrase.determiner],
    ...[count === 1, count === 2, count === Infinity, !phrase.core.length, phrase.tail.length > 0],
    ...[!!reading.noun, reading.colours.length > 0, reading.details.length > 0, reading.foreign],
    ...[phrase.directions.size > 0, hasAny(phrase.tail, english.backReferences)],
    ...[inverse(fitting.length), inverse(salient.length), inverse(chosen.length)],
  ];
}

/** One phrase's view of each object. */
export function phraseFeatures(narrowing: Narrowing, scene: Scene, history: History): Describer {
  const { phrase, fitting, salient, chosen, nearness } = narrowing;
  const { reading, directions } = phrase;
  const close = scene.things.filter((thing) => reading.match(thing).score >= reading.bestScore - 1.2);
  const sameKind = reading.noun ? scene.things.filter((thing) => reading.match(thing).kind >= 0.7) : [];
  const mentioned = fitting.filter((thing) => history.records.has(thing));
  const direction = (things: Thing[]): Describer =>
    standing(things, directions.size ? heading(directions, placed(things)) : undefined);
  const echoes = echo(narrowing, history);
  const echoed = (thing: Thing): number => {
    const [core, tail, agrees, differs] = echoes(thing);
    return core + tail + agrees - differs;
  };
  const bestEcho = Math.max(0, ...close.map(echoed));
  const describers: Describer[] = [
    wording(reading),
    ...[fitting, salient, chosen, mentioned, close, sameKind].map(membership),
    ...[fitting, mentioned, close].map(direction),
    standing(close, phrase.landmark && nearness),
    (thing) => [...echoes(thing), bestEcho > 0 && echoed(thing) >= bestEcho],
    ({ place }) => [
      place ? nearness(place) : 0,
      ...[['left', 'right'], ['top', 'bottom'], ['middle'], ['front', 'back']].map((axis) =>
        (axis as english.Direction[]).reduce(
          (sum, way) => sum + (place && directions.has(way) ? towards[way](place) : 0),
          0,
        ),
      ),
    ],
  ];
  const shape = [...phraseShape(narrowing), mentioned.length > 0];
  return (thing) => [...shape, ...describers.flatMap((describe) => describe(thing))];
}

/** How a phrase's words stand to a description that does not repeat them. */
export function looseFeatures({ phrase }: Narrowing, scene: Scene): Describer {
  const { core, reading } = phrase;
  const { lexicon } = scene;
  const strange = core.filter((word) => !scene.describes(word) && !isStructural(word) && word !== reading.noun);
  const last = core.at(-1);
  const general = last !== undefined && isCategory(last);
  const likeness = new Map(
    scene.descriptions.map((description) => {
      const words = strange.length ? description.words.slice(0, WORDS_COMPARED) : [];
      const pairs = strange.slice(-2).flatMap((said) => words.map((word) => lexicon.similarity(said, word)));
      return [description, 2 * Math.max(0, ...pairs)];
    }),
  );
  const best = Math.max(0, ...likeness.values());
  return (thing) => {
    const alike = likeness.get(thing.description) ?? 0;
    return [strange.length > 0, general, alike, best > 0 && alike === best, reading.match(thing).contradicted];
  };
}

function mentionFeatures(history: History, words: Word[]): Describer {
  const content = words.filter(({ text }) => !english.functionWords.has(text));
  const lastList = history.mentions.find(({ things }) => things.length > 1);
  const order = new Map(history.mentions.slice(0, 4).map((mention, rank) => [mention, rank]));
  const places = new Map<Mention, Map<Thing, number>>();
  const placeIn = (list: Mention, thing: Thing): number | undefined => {
    if (!places.has(list)) places.set(list, new Map(list.things.map((each, at) => [each, at])));
    return places.get(list)?.get(thing);
  };
  return (thing) => {
    const mentions = (history.records.get(thing)?.mentions ?? []).slice(0, 8);
    const last: Mention | undefined = mentions[0];
    const list = mentions.find(({ things }) => things.length > 1);
    const place = list && placeIn(list, thing);
    return [
      ...[last !== undefined, Math.min(mentions.length, 4) / 2],
      ...oneHot(last?.age, 4),
      ...oneHot(last && (order.get(last) ?? 3), 3),
      ...oneHot(last && last.things.length - 1, 3),
      ...oneHot(place, 3),
      ...[list !== undefined && list.things.at(-1) === thing, list !== undefined && list === lastList],
      ...[last?.requested ?? false, mentions.some(({ requested }) => !requested)],
      ...[last !== undefined && taken(last), mentions.some(taken)],
      content.filter(({ stem }) => last?.stems.has(stem)).length * inverse(content.length),
    ];
  };
}

/** A whole message as a bag of words, which survives a phrase that was cut wrongly. */
function bagFeatures(utterance: Utterance | undefined, scene: Scene): Describer {
  const words = (utterance?.words ?? []).filter(({ text }) => !english.functionWords.has(text));
  const stems = new Set(words.map(({ stem }) => stem));
  const phrases = (utterance?.phrases ?? []).filter(({ reading }) => reading.descriptive);
  const fitting = membership(phrases.flatMap(({ reading }) => reading.fitting));
  const overlaps = new Map(
    scene.descriptions.map((description) => {
      const { colours } = description;
      const kinship = Math.max(0, ...words.map((word) => scene.kinship(word, description)));
      const said = (list: string[]): number => list.filter((stem) => stems.has(stem)).length * inverse(list.length);
      return [description, [kinship, said(colours), said([...description.stems])]];
    }),
  );
  return (thing) => [...(overlaps.get(thing.description) as number[]), ...fitting(thing)];
}

/** What holds of each object, whichever phrase is meant. */
export function objectFeatures(
  utterance: Utterance,
  narrowings: Narrowing[],
  scene: Scene,
  history: History,
): Describer {
  const { things, lexicon } = scene;
  const kinOf = new Map<string | undefined, Thing[]>();
  for (const thing of things) {
    const kin = kinOf.get(thing.description.kind?.stem) ?? [];
    kin.push(thing);
    kinOf.set(thing.description.kind?.stem, kin);
  }
  const focus = history.mentions[0]?.things ?? [];
  const focusKinds = new Set(focus.map(({ description }) => description.kind?.stem));
  const anchors = placed(focus).slice(0, 8);
  const heights = placed(things).map(({ place }) => place.height);
  const tallest = Math.max(1e-9, ...heights);
  const nouns = utterance.phrases.flatMap(({ core }) => core.slice(-1));
  const selected = (keep: (narrowing: Narrowing) => boolean): Describer =>
    membership(narrowings.filter(keep).flatMap(({ chosen }) => chosen));
  const describers: Describer[] = [
    mentionFeatures(history, utterance.words),
    ...[utterance, history.previousUser, history.previousAssistant].map((said) => bagFeatures(said, scene)),
    selected(({ points, unclear }) => points && !unclear),
    selected(({ points, unclear }) => points && unclear),
    selected(({ phrase }) => phrase.negated),
    ({ description: { kind, colours } }) => [
      kind !== undefined,
      kind ? Math.max(0, ...nouns.map((noun) => lexicon.similarity(noun, kind))) : 0,
      inverse(kinOf.get(kind?.stem)?.length ?? 0),
      focusKinds.has(kind?.stem),
      inverse(colours.length),
    ],
    ({ place }) => {
      if (!place) return [0, 0, 0, 0, 0, 0, 0];
      const distances = anchors.map((anchor) => Math.hypot(anchor.place.x - place.x, anchor.place.y - place.y));
      const size = [Math.sqrt(place.width), Math.sqrt(place.height), place.height / tallest];
      return [1, 2 * place.x - 1, 2 * place.y - 1, ...size, Math.exp(-5 * Math.min(...distances))];
    },
  ];
  return (thing) => describers.flatMap((describe) => describe(thing));
}

/** The previous exchange in brief. */
export function exchangeFeatures({ mentions, clarifying }: History, { phrases }: Utterance): Features {
  const last = mentions[0]?.age === 0 ? mentions[0] : undefined;
  const definite = phrases.filter((phrase) => !isIndefinite(phrase) && phrase.core.length);
  const shown = last?.things.slice(0, 8) ?? [];
  const described = definite.filter(({ reading }) => reading.descriptive);
  const familiar = described.filter(({ reading }) => shown.some((thing) => reading.fitting.includes(thing)));
  const nouns = definite.flatMap(({ reading }) => reading.noun?.stem ?? []);
  return [
    ...[clarifying, last?.requested ?? false, last !== undefined && taken(last)],
    ...oneHot(shown.length, 4),
    ...oneHot(definite.length, 3),
    ...[familiar.length > 0, familiar.length < described.length, new Set(nouns).size > 1],
    phrases.some((phrase) => !isIndefinite(phrase) && phrase.count > 1),
  ];
}

/** What holds of the turn as a whole. */
export function turnFeatures({ words }: Utterance, narrowings: Narrowing[], scene: Scene, history: History): Features {
  const pointing = narrowings.filter(({ points }) => points);
  return [
    ...oneHot(pointing.length, 4),
    pointing.some(({ unclear }) => unclear),
    pointing.some(({ unclear, chosen }) => !unclear && chosen.length),
    pointing.some(({ chosen }) => !chosen.length),
    hasAny(words, english.backReferences),
    history.mentions.length > 0,
    amount(scene.things.length),
    amount(history.records.size),
  ];
}

/** Stands in for a message that has no phrase, so that every object has a view. */
export function emptyNarrowing(scene: Scene): Narrowing {
  return {
    phrase: blankPhrase(scene),
    fitting: [],
    salient: [],
    chosen: [],
    unclear: false,
    points: false,
    nearness: () => 0,
  };
}
