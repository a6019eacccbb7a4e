import { type Chunk, chunks, directionAt, directionOf, isColour, textBetween } from './chunks.js';
import * as english from './vocabulary.js';
import { toWord, type Word } from './words.js';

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
  /** "Between" may have a second phrase. */
  landmark?: { relation: english.Relation; phrase: Phrase; second?: Phrase };
}

/** What the scene's descriptions say of a word. */
export interface SceneWords {
  namesKind(word: Word): boolean;
  describes(word: Word): boolean;
  /** No object has a description, so any noun may name one. */
  blank?: boolean;
}

interface Link {
  /** A conjunction or comma lies between. */
  separate: boolean;
  /** The chunk tells where or what the phrase before it is. */
  attached: boolean;
  relation: english.Relation | undefined;
}

/** Whether a chunk can stand for objects, given what ties it to an earlier phrase. */
function refers(
  { determiner, run, end }: Chunk,
  { attached, relation }: Link,
  words: Word[],
  scene: SceneWords,
): boolean {
  const kind = determiner && english.determiners.get(determiner.text);
  const nouns = attached ? run.filter(({ text }) => !english.directions.has(text)) : run;
  if (nouns.some((word) => scene.namesKind(word))) return true;
  if (nouns.some(({ stem }) => english.genericNouns.has(stem))) return true;
  if (run.length === 0) return !kind || kind === 'demonstrative' || kind === 'universal' || determiner?.text === 'her';
  const last = run[run.length - 1];
  // "Next to the Ford", but not "next to the blue wall" or "on the top shelf".
  if (attached)
    return !!relation && relation !== 'above' && kind === 'definite' && scene.describes(last) && !isColour(last);
  const picks = ({ text }: Word): boolean =>
    english.ordinals.has(text) ||
    english.otherWords.has(text) ||
    english.numbers.has(text) ||
    english.sizes.has(text) ||
    english.directions.has(text);
  if (run.some(isColour) || kind === 'demonstrative') return true;
  const placed =
    english.attachingWords.has(words[end]?.text) && words.slice(end, end + 4).some(({ text }) => directionOf(text));
  if (kind === 'definite' && scene.blank && placed) return true;
  if (kind === 'definite' || kind === 'universal') return run.some((word) => picks(word) || scene.describes(word));
  return !kind && run.every((word) => picks(word) || scene.describes(word));
}

/** A digit counts objects in "the 2 bolts", and describes one in "the 2 mm bolt". */
const isCount = (core: Word[], at: number): boolean => at === core.length - 1 || core[core.length - 1].plural;

const exceptions = /\b(except( for)?|excluding|besides|(other|rather) than|apart from|(anything|everything|all) but)$/;

/** Whether the words before a phrase rule it out. "Don't drop it" and "isn't it nice?" do not. */
function refuses(lead: string[], words: Word[], start: number): boolean {
  const before = textBetween(words, start - 4, start);
  if (exceptions.test(before) || before.endsWith('instead of')) return true;
  if (lead.includes('why') || /\b(not sure|wrong with)\b/.test(before) || /(^|[.?!,] )(isnt|arent)$/.test(before))
    return false;
  const wishes = /\b(want|like|need|mean|care|ask)\b/.test(before);
  return lead.slice(-3).some((text) => english.negations.has(text) && (wishes || !/^d\w+nt$/.test(text)));
}

function startPhrase(chunk: Chunk, lead: string[], words: Word[], scene: SceneWords): Phrase {
  const { start, end, determiner, run, single } = chunk;
  const noun = run.findLastIndex((word) => scene.namesKind(word) || english.genericNouns.has(word.stem));
  // In "the red mug sitting there" the noun ends the core; in "the coffee table lamp" the last noun does.
  // In "is the Toyota automatic?" the last word is no part of the phrase.
  const alone =
    english.determiners.get(determiner?.text ?? '') === 'demonstrative' && !run.some((word) => scene.describes(word));
  const predicate = run.length > (alone ? 0 : 1) && /^(is|are|was|were)$|\b(did|does)$/.test(lead.join());
  const core = run.slice(0, noun < 0 ? run.length - Number(predicate) : noun + 1);
  const marks = [...lead.slice(-2), determiner?.text ?? '', ...core.map(({ text }) => text)];
  const counts = (word: Word, at: number): boolean =>
    english.numbers.has(word.text) && !scene.describes(word) && (!/\d/.test(word.text) || isCount(core, at));
  const number = core.find(counts);
  const pair = core.some(({ text }) => text === 'pair');
  const group = english.groupNouns.has(core.at(-1)?.stem ?? '') && core.some(({ text }) => directionOf(text));
  const plural = group || marks.some((mark) => english.pluralWords.has(mark)) || (core.at(-1)?.plural ?? false);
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
    count: single ? 1 : (exact ?? (plural && !pair ? Infinity : 1)),
    ordinal: undefined,
    ordinalFrom: undefined,
    directions: new Set(),
    extreme: false,
    negated: refuses(lead, words, start),
    other: core.some(({ text }) => english.otherWords.has(text)),
  };
}

/** Reads ordinals and directions from the phrase's span, up to its landmark. */
function readPlace(phrase: Phrase, words: Word[]): void {
  // "Move it to the left" does not say where it is.
  if (english.pronouns.has(phrase.determiner ?? '') && phrase.determiner !== 'everything') return;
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
  if (phrase.ordinal && phrase.ordinal > 0 && /\b(to|from) (the )?last\b/.test(textBetween(words, phrase.start, end))) {
    phrase.ordinal = -1 - phrase.ordinal;
  }
}

/** After these, "between" places nothing. */
const compares = /\b(differences?( \w+)*|choose|decide|pick|torn|compare|comparison|contrast) between$/;

/** The relation that the words before `start` express, as in "next to", "left of" or "on top of". */
function relationBefore(words: Word[], start: number): english.Relation | undefined {
  const [second, first] = [words[start - 2]?.text ?? '', words[start - 1]?.text ?? ''];
  if (first === 'of') return directionOf(second);
  if (first === 'from' && /^(f[au]rthe(r|st)|away)$/.test(second)) return 'away';
  if (first === 'between' && compares.test(textBetween(words, start - 4, start))) return;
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
  const relation = relationBefore(words, chunk.start);
  // "The nurse holding the clipboard"
  const participle = !gap.length && english.participles.has(words[chunk.start - 1]?.text);
  const attached =
    participle ||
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
    (phrase.landmark.second ?? phrase.landmark.phrase).end = end;
    return;
  }
  phrase.tail.push(...run);
  // "The mug in blue" says which mug; "does it come in blue" and "this mug in blue" ask for another.
  const another = gap.at(-1) === 'in' && english.determiners.get(phrase.determiner ?? '') === 'demonstrative';
  const links = (text: string): boolean => english.qualifyingWords.has(text) || english.negations.has(text);
  if (!phrase.core.length || another || !gap.every(links)) return;
  (gap.some((text) => english.negations.has(text)) ? phrase.denied : phrase.qualifiers).push(...run);
}

/** Rewrites "option 2" as "second one", unless the numeral describes an object. */
function withOrdinals(said: Word[], scene: SceneWords): Word[] {
  const words = [...said];
  for (const [at, { text }] of said.entries()) {
    const ordinal = english.listNouns.has(text) && english.numerals.get(said[at + 1]?.text);
    if (ordinal && !scene.describes(said[at + 1])) words.splice(at, 2, toWord(ordinal), toWord('one'));
  }
  return words;
}

/** Finds the phrases of a message that may refer to objects. */
export function findPhrases(said: Word[], scene: SceneWords): Phrase[] {
  const words = withOrdinals(said, scene);
  const phrases: Phrase[] = [];
  const texts = words.map(({ text }) => text);
  let open: Phrase | undefined;
  let [chunkEnd, phraseEnd] = [0, 0];
  for (const chunk of chunks(words)) {
    const gap = texts.slice(chunkEnd, chunk.start);
    chunkEnd = chunk.end;
    if (gap.some((text) => english.sentenceEnds.has(text))) open = undefined;
    if (isLeadIn(chunk, words, open !== undefined && !gap.length)) continue;
    const link = linkOf(gap, chunk, words);
    const { separate, attached, relation } = link;

    if (refers(chunk, { ...link, attached: attached && open !== undefined }, words, scene)) {
      const lead = texts.slice(Math.max(phraseEnd, chunk.start - 4), chunk.start);
      const clause = lead.findLastIndex((text) => english.conjunctions.has(text) || english.sentenceEnds.has(text));
      const phrase = startPhrase(chunk, lead.slice(clause + 1), words, scene);
      phraseEnd = chunk.end;
      const joined = gap.join() === 'and';
      if (
        open?.landmark?.relation === 'between' &&
        joined &&
        !open.landmark.second &&
        open.landmark.phrase.count === 1
      ) {
        open.landmark.second = phrase;
        open.end = chunk.end;
      } else if (open?.core.length && relation) {
        open.landmark ??= { relation, phrase };
        open.end = chunk.end;
      } else {
        if (open?.negated && (joined || gap.join() === 'or')) phrase.negated = true;
        open = phrase;
        phrases.push(phrase);
      }
    } else if (open && (attached || !separate)) extend(open, chunk, gap);
    else open = undefined;
  }
  for (const phrase of phrases) {
    for (const part of [phrase, phrase.landmark?.phrase, phrase.landmark?.second]) if (part) readPlace(part, words);
  }
  return phrases;
}
