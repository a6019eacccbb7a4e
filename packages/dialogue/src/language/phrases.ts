import * as english from './vocabulary.js';
import type { Word } from './words.js';

/** A noun phrase that may refer to objects, with the words that follow it: "the red mug | on the left". */
export interface Phrase {
  /** The span of words, its tail included. */
  start: number;
  end: number;
  /** Modifiers and nouns. Empty for a pronoun. */
  core: Word[];
  /** Later words that describe or place it. */
  tail: Word[];
  /** The words of the tail that say what it is, and what it is not. */
  qualifiers: Word[];
  denied: Word[];
  determiner: string | undefined;
  /** How many objects it asks for; Infinity for any plural. */
  count: number;
  ordinal: number | undefined;
  /** The ordinal counts along a direction ("second from the left"), not along a list. */
  ordinalFrom: english.Direction | undefined;
  directions: Set<english.Direction>;
  extreme: boolean;
  negated: boolean;
  other: boolean;
  landmark?: { relation: english.Relation; phrase: Phrase };
}

/** What the scene's descriptions say of a word. */
export interface SceneWords {
  namesKind(word: Word): boolean;
  describes(word: Word): boolean;
}

/** A determiner and the content words after it; either may be missing. */
interface Chunk {
  start: number;
  end: number;
  determiner: Word | undefined;
  run: Word[];
}

interface Link {
  /** A conjunction or comma lies between. */
  separate: boolean;
  /** The chunk tells where or what the phrase before it is. */
  attached: boolean;
  relation: english.Relation | undefined;
}

const isColour = (word: Word | undefined): boolean =>
  word !== undefined && (english.colours.has(word.stem) || english.shades.has(word.stem));

function isContent(words: Word[], at: number): boolean {
  const { text } = words[at];
  if (text === 'top' || !english.directions.has(text)) return !english.functionWords.has(text);
  return directionAt(words, at) !== undefined;
}

/** Whether the word at `at` is a comma or "and" inside a list of colours. */
function joinsColours(words: Word[], at: number): boolean {
  const joins = (i: number): boolean => words[i]?.text === ',' || words[i]?.text === 'and';
  return joins(at) && isColour(words[joins(at - 1) ? at - 2 : at - 1]) && isColour(words[at + (joins(at + 1) ? 2 : 1)]);
}

function chunks(words: Word[]): Chunk[] {
  const found: Chunk[] = [];
  for (let at = 0; at < words.length; ) {
    const start = at;
    const { text } = words[at];
    const determiner = english.determiners.has(text) || english.pronouns.has(text) ? words[at++] : undefined;
    const run: Word[] = [];
    for (; at < words.length && !english.pronouns.has(text); at++) {
      const partitive = words[at].text === 'of' && run.at(-1)?.stem === 'pair';
      if (isContent(words, at)) run.push(words[at]);
      else if (!partitive && !joinsColours(words, at)) break;
    }
    if (at === start) at++;
    else found.push({ start, end: at, determiner, run });
  }
  return found;
}

/** The direction that the word at `at` names, if it is not "right now", "put it back" or "the red top". */
function directionAt(words: Word[], at: number): english.Direction | undefined {
  const [before, { text }, after] = [words[at - 1]?.text ?? '', words[at], words[at + 1]?.text ?? ''];
  if (text === 'top' && (isColour(words[at - 1]) || before === 'tank') && !english.directions.has(after)) return;
  if (text === 'right' && before === 'all') return;
  const placing = [english.determiners, english.attachingWords, english.extremes, english.directions];
  if (text === 'back' && !placing.some((set) => set.has(before)) && after !== 'there' && !directionOf(after)) return;
  if ((text === 'right' || text === 'left') && !english.determiners.has(before) && !english.extremes.has(before)) {
    const adverb = english.attachingWords.has(after) || ['now', 'there', 'here', 'away', 'up'].includes(after);
    if (adverb || before === 'thats' || before === 'have') return;
  }
  if (text === 'up' || text === 'down') return ['there', 'high', 'low'].includes(after) ? directionOf(text) : undefined;
  return directionOf(text);
}

const directionOf = (text: string): english.Direction | undefined => english.directions.get(text);

/** Whether a chunk can stand for objects, given whether a preposition ties it to an earlier phrase. */
function refers({ determiner, run }: Chunk, attached: boolean, scene: SceneWords): boolean {
  const kind = determiner && english.determiners.get(determiner.text);
  const nouns = attached ? run.filter(({ text }) => !english.directions.has(text)) : run;
  if (nouns.some((word) => scene.namesKind(word))) return true;
  if (nouns.some(({ stem }) => english.genericNouns.has(stem))) return true;
  if (run.length === 0) return !kind || kind === 'demonstrative' || kind === 'universal';
  if (attached) return false;
  const picks = ({ text }: Word): boolean =>
    english.ordinals.has(text) ||
    english.otherWords.has(text) ||
    english.numbers.has(text) ||
    english.directions.has(text);
  if (run.some(isColour) || kind === 'demonstrative') return true;
  if (kind === 'definite' || kind === 'universal') return run.some((word) => picks(word) || scene.describes(word));
  return !kind && run.every((word) => picks(word) || scene.describes(word));
}

function startPhrase({ start, end, determiner, run }: Chunk, lead: string[], scene: SceneWords): Phrase {
  const noun = run.findLastIndex((word) => scene.namesKind(word) || english.genericNouns.has(word.stem));
  // In "the red mug sitting there" the noun ends the core; in "the coffee table lamp" the last noun does.
  // In "is the Toyota automatic?" the last word is no part of the phrase.
  const predicate = run.length > 1 && ['is', 'are', 'was', 'were'].includes(lead.join());
  const core = run.slice(0, noun < 0 ? run.length - Number(predicate) : noun + 1);
  const marks = [...lead.slice(-2), determiner?.text ?? '', ...core.map(({ text }) => text)];
  const number = core.find((word) => english.numbers.has(word.text) && !scene.describes(word));
  const pair = core.some(({ text }) => text === 'pair');
  const plural = marks.some((mark) => english.pluralWords.has(mark)) || (core.at(-1)?.plural ?? false);
  const exact = number ? english.numbers.get(number.text) : marks.includes('both') ? 2 : undefined;
  const universal = marks.find((mark) => english.determiners.get(mark) === 'universal');
  return {
    start,
    end,
    core,
    tail: run.slice(core.length),
    qualifiers: run.slice(core.length),
    denied: [],
    determiner: universal ?? determiner?.text,
    count: exact ?? (plural && !pair ? Infinity : 1),
    ordinal: undefined,
    ordinalFrom: undefined,
    directions: new Set(),
    extreme: false,
    negated:
      (lead.slice(-3).some((text) => english.negations.has(text)) && !lead.includes('why')) ||
      lead.slice(-2).join() === 'instead,of',
    other: core.some(({ text }) => english.otherWords.has(text)),
  };
}

/** Reads ordinals and directions from the phrase's span, up to its landmark. */
function readPlace(phrase: Phrase, words: Word[]): void {
  const end = phrase.landmark?.phrase.start ?? phrase.end;
  for (let at = phrase.start; at < end; at++) {
    const word = words[at];
    const direction = directionAt(words, at);
    const counted = phrase.ordinal !== undefined && words.slice(Math.max(0, at - 2), at).some((w) => w.text === 'from');
    if (direction && counted) phrase.ordinalFrom = direction;
    else if (direction && direction !== phrase.landmark?.relation) phrase.directions.add(direction);
    if (english.extremes.has(word.text)) phrase.extreme = true;
    // "The mug second from the left" counts mugs; "the mug on the second shelf" does not.
    if (phrase.core.includes(word) || words[at + 1]?.text === 'from')
      phrase.ordinal ??= english.ordinals.get(word.text);
  }
  const said = words.slice(phrase.start, end).map(({ text }) => text);
  if (phrase.ordinal && phrase.ordinal > 0 && /\b(to|from) (the )?last\b/.test(said.join(' '))) {
    phrase.ordinal = -1 - phrase.ordinal;
  }
}

/** The relation that the words before `start` express, as in "next to", "left of" or "on top of". */
function relationBefore(words: Word[], start: number): english.Relation | undefined {
  const [second, first] = [words[start - 2]?.text ?? '', words[start - 1]?.text ?? ''];
  if (first === 'of') return directionOf(second);
  return english.relations.get(first === 'to' ? second : first);
}

/** Whether a chunk only leads into the next: "both of the mugs", "two of those", "the one that is red". */
function isLeadIn({ start, end, determiner, run }: Chunk, words: Word[], followsPhrase: boolean): boolean {
  const next = words[end]?.text ?? '';
  if (!determiner)
    return run.length === 1 && next === 'of' && (run[0].text === 'one' || english.numbers.has(run[0].text));
  const kind = english.determiners.get(words[start].text);
  if (run.length || !kind) return false;
  return (
    (determiner.text === 'that' && followsPhrase) ||
    (kind === 'universal' && next === 'of') ||
    english.determiners.has(next)
  );
}

/** How the words between two chunks, `gap`, tie the second to the first. */
function linkOf(gap: string[], chunk: Chunk, words: Word[]): Link {
  const last = gap.at(-1) ?? '';
  const separate = gap.some((text) => english.conjunctions.has(text));
  const placed = chunk.run.some(({ text }) => english.directions.has(text) || text === 'last');
  const relation = last === 'between' ? undefined : relationBefore(words, chunk.start);
  const attached =
    english.attachingWords.has(last) ||
    relation !== undefined ||
    (!chunk.determiner && !separate) ||
    (last === 'to' && placed) ||
    (last === 'with' && !placed) ||
    (last === 'of' && !chunk.run.some(isColour));
  return { separate, attached, relation: separate ? undefined : relation };
}

/** Adds a chunk that refers to nothing to the phrase before it. */
function extend(phrase: Phrase, { end, run }: Chunk, gap: string[]): void {
  phrase.end = end;
  if (phrase.landmark) {
    phrase.landmark.phrase.end = end;
    return;
  }
  phrase.tail.push(...run);
  // "The mug in blue" says which mug; "does it come in blue" and "this mug in blue" ask for another.
  const another = gap.at(-1) === 'in' && english.determiners.get(phrase.determiner ?? '') === 'demonstrative';
  const links = (text: string): boolean => english.qualifyingWords.has(text) || english.negations.has(text);
  if (!phrase.core.length || another || !gap.every(links)) return;
  (gap.some((text) => english.negations.has(text)) ? phrase.denied : phrase.qualifiers).push(...run);
}

/** Finds the phrases of a message that may refer to objects. */
export function findPhrases(words: Word[], scene: SceneWords): Phrase[] {
  const phrases: Phrase[] = [];
  const texts = words.map(({ text }) => text);
  let open: Phrase | undefined;
  let [chunkEnd, phraseEnd] = [0, 0];
  for (const chunk of chunks(words)) {
    const gap = texts.slice(chunkEnd, chunk.start);
    chunkEnd = chunk.end;
    if (gap.some((text) => english.sentenceEnds.has(text))) open = undefined;
    if (isLeadIn(chunk, words, open !== undefined && !gap.length)) continue;
    const { separate, attached, relation } = linkOf(gap, chunk, words);

    if (refers(chunk, attached && open !== undefined, scene)) {
      const lead = texts.slice(Math.max(phraseEnd, chunk.start - 4), chunk.start);
      const clause = lead.findLastIndex((text) => english.conjunctions.has(text) || english.sentenceEnds.has(text));
      const phrase = startPhrase(chunk, lead.slice(clause + 1), scene);
      phraseEnd = chunk.end;
      if (open?.core.length && relation) {
        open.landmark ??= { relation, phrase };
        open.end = chunk.end;
      } else {
        open = phrase;
        phrases.push(phrase);
      }
    } else if (open && (attached || !separate)) extend(open, chunk, gap);
    else open = undefined;
  }
  for (const phrase of phrases) {
    readPlace(phrase, words);
    if (phrase.landmark) readPlace(phrase.landmark.phrase, words);
  }
  return phrases;
}
