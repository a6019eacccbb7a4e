import type { Message } from '../conversation.js';
import { findPhrases, type Phrase, type SceneWords } from '../language/phrases.js';
import * as english from '../language/vocabulary.js';
import { splitWords, type Word } from '../language/words.js';
import { distinct, type Reference, referenceLimits } from './reference.js';
import { spoken } from './turns.js';

const stems = (text: string): ReadonlySet<string> => new Set(splitWords(text).map(({ stem }) => stem));

/** Common words of a request that name nothing in a picture. */
const UNSEEN =
  stems(`price size sizing rating rate review score brand label tag material range stock customer information info
  detail difference kind type sort style pattern design colour color shade sleeve length name maker manufacturer quality
  criteria preference search request result description suggestion recommendation thought opinion interest idea question help
  way time moment today day cart order total average overall cost money budget side end row corner part couple few several lot
  picture photo image scene room area store shop hello hi hey oh sure great good nice decent fine cheap expensive affordable
  pricey new same different perfect awesome cute best better match think find make say sell carry offer suggest recommend check
  prefer love hope wonder try feel mind fit work happen seem use hang sit stand lie hold wear keep belong call others own able
  browse meet appeal care particular real full quick cheaper set taken worry sale`);
const LOOKS = stems(
  'plain stripe spot check floral camouflage wood big small knit leather denim long short tall round square bright',
);
const PARTICIPLE = /\w{2}[^e]ed$|^(hang|look|sitt|stand|ly|hold|wear|go|gett|say|think|match|show|hid)ing$/;
const MESSAGES_READ = 8;
const WORDS_READ = 512;
/** After these comes a place, such as a shelf, which is no item itself. */
const PLACING = stems('on in at from inside along around against toward towards');

const isLook = ({ stem }: Word): boolean => english.colours.has(stem) || english.shades.has(stem) || LOOKS.has(stem);

function isNoun(word: Word): boolean {
  const { text, stem } = word;
  const closed = [
    english.directions,
    english.ordinals,
    english.numbers,
    english.otherWords,
    english.extremes,
    english.backReferences,
  ];
  if (stem === 'top') return word.plural;
  if (closed.some((set) => set.has(text)) || english.genericNouns.has(stem) || UNSEEN.has(stem) || isLook(word))
    return false;
  return (text.length > 2 || text === 'tv') && !PARTICIPLE.test(text) && !/\d|\w{4}ly$|ous$|^(there|here)s$/.test(text);
}

/** With no scene to say which words name things, any may that is not known to be something else. */
const anyScene: SceneWords = { namesKind: isNoun, describes: isLook };

const joined = (words: Word[]): string =>
  words
    .map(({ surface }) => surface)
    .join(' ')
    .replace(/ ,/g, ',');

function toReference({ core, start, end }: Phrase, words: Word[]): Reference {
  const after = Math.max(start + 1, ...core.map((word) => words.indexOf(word) + 1));
  const looks = words
    .slice(start, after)
    .filter((word) => isLook(word) || (core.includes(word) && PARTICIPLE.test(word.text)));
  const tail = words.slice(after, end);
  const placed = tail.findIndex(({ text }) => english.attachingWords.has(text) || text === 'to');
  const position =
    placed < 0 ? core.filter(({ text }) => english.directions.has(text) && text !== 'top') : tail.slice(placed);
  const upToPlural = core.slice(0, core.findIndex((word) => word.plural && isNoun(word)) + 1 || undefined);
  const nouns = upToPlural.filter(isNoun).slice(core.length < after - start ? -2 : -1);
  const isTop = core.at(-1)?.text === 'top' && nouns.length === 0;
  return { type: isTop ? 'top' : joined(nouns), attributes: joined(looks), position: joined(position) };
}

/** The items that one message speaks of, and those that it places them by. A pronoun has no type. */
function read(content: string): { items: Reference[]; landmarks: Reference[] } {
  const words = splitWords(content).slice(0, WORDS_READ);
  const before = ({ start }: Phrase): string => words[start - 1]?.text ?? '';
  const phrases: Phrase[] = [];
  for (const phrase of findPhrases(words, anyScene)) {
    const last = phrases.at(-1);
    // A lone word with no determiner is more often a verb, or the "people" who review things.
    const isNamed =
      phrase.determiner || phrase.core.some((word) => (word.plural && word.stem !== 'person') || isLook(word));
    const continuesPlace = before(phrase) === 'of' && last && last.end - last.start > last.core.length + 1;
    if (last && (PLACING.has(before(phrase)) || continuesPlace) && phrase.start - last.end < 3) last.end = phrase.end;
    else if (isNamed) phrases.push(phrase);
  }
  const landmarks = phrases.flatMap(({ landmark }) =>
    landmark && !PLACING.has(before(landmark.phrase)) ? [landmark.phrase] : [],
  );
  return {
    items: phrases.map((phrase) => toReference(phrase, words)),
    landmarks: landmarks.map((phrase) => toReference(phrase, words)),
  };
}

/** Newest message first. "The black one" takes the type of the last message that began with one. */
function readAll(messages: Message[]): ReturnType<typeof read>[] {
  const all = spoken(messages)
    .slice(-MESSAGES_READ)
    .map(({ content }) => read(content));
  let type = '';
  for (const { items, landmarks } of all) {
    // A message's first noun is its subject more often than a later one is.
    const [first] = items;
    type = first?.type || type;
    for (const each of [...items, ...landmarks]) each.type ||= type;
  }
  return all.reverse();
}

/** Everything that the last few messages speak of, newest first. */
export function findMentions(messages: Message[]): Reference[] {
  return distinct(readAll(messages).flatMap(({ items, landmarks }) => [...items, ...landmarks]));
}

/** The references of the last user message, by rule. A bare "that one" takes what was last said about its type. */
export function findReferences(messages: Message[]): Reference[] {
  const [last, ...earlier] = readAll(messages).map(({ items }) => items);
  const isBare = ({ attributes, position }: Reference): boolean => !attributes && !position;
  const stem = ({ type }: Reference): string | undefined => splitWords(type).at(-1)?.stem;
  const references = (last ?? []).flatMap((item) => {
    const said = earlier.map((items) => items.filter((each) => stem(each) === stem(item) && !isBare(each)));
    return (isBare(item) && said.find(({ length }) => length > 0)) || [item];
  });
  return distinct(references.map((each) => ({ ...each, type: each.type || 'item' }))).slice(
    0,
    referenceLimits.references,
  );
}
