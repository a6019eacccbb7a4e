import type { Box, SceneObject } from '../conversation.js';
import { isCategory } from '../language/categories.js';
import { isColour } from '../language/chunks.js';
import type { Lexicon } from '../language/lexicon.js';
import type { SceneWords } from '../language/phrases.js';
import * as english from '../language/vocabulary.js';
import { splitWords, toWord, type Word } from '../language/words.js';

/** An object's centre and size, as fractions of the area that the scene's boxes span. */
export interface Place {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Description {
  words: Word[];
  stems: Set<string>;
  /** The noun that says what it is: "mug" in "green mug with a chip". */
  kind: Word | undefined;
  colours: string[];
  /** It gives a size, model or year. */
  numbered: boolean;
}

export interface Thing {
  index: number;
  /** Shared by objects with the same text, so that each text is matched once. */
  description: Description;
  place: Place | undefined;
}

/** Word vectors at least this alike name the same kind, where the scene has no closer word. */
const SAME_KIND = 0.5;
/** Shorter words are too often one letter from another. */
const SHORTEST_RESPELT = 6;

export const hasDigit = ({ text }: Word): boolean => /\d/.test(text);

function describe(text: string): Description {
  const all = splitWords(text);
  const isContent = (word: Word): boolean => !english.functionWords.has(word.text);
  const words = all.filter(isContent);
  const isNoun = (word: Word, at: number): boolean =>
    isContent(word) &&
    !isColour(word) &&
    !hasDigit(word) &&
    !(english.measureNouns.has(word.stem) && all[at + 1]?.text === 'of');
  const endsName = (word: Word): boolean =>
    isContent(word) ? english.participles.has(word.text) : word.text !== 'and';
  const first = all.findIndex(isNoun);
  // The name ends at the first preposition or comma after a possible noun.
  const end = all.findIndex((word, at) => at > first && endsName(word));
  const name = end < 0 || first < 0 ? all : all.slice(0, end);
  return {
    words,
    stems: new Set(words.map(({ stem }) => stem)),
    kind: name.findLast(isNoun) ?? words.at(-1),
    colours: words.map(({ stem }) => stem).filter((stem) => english.colours.has(stem)),
    numbered: words.some(hasDigit),
  };
}

/** Whether one letter added, dropped or changed, or two swapped, turns `a` into `b`. */
function oneSlipApart(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1 || a[0] !== b[0]) return false;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const same = (i: number, j: number): boolean => a.slice(at + i) === b.slice(at + j);
  return same(1, 0) || same(0, 1) || same(1, 1) || (a[at] === b[at + 1] && a[at + 1] === b[at] && same(2, 2));
}

function placer(boxes: Box[]): (box: Box) => Place {
  const [left, top] = [0, 1].map((axis) => Math.min(...boxes.map((box) => box[axis])));
  const across = Math.max(...boxes.map(([x, , width]) => x + width)) - left || 1;
  const down = Math.max(...boxes.map(([, y, , height]) => y + height)) - top || 1;
  // Huge coordinates round or overflow when added.
  const fraction = (value: number): number => (Number.isNaN(value) ? 1 : Math.min(value, 1));
  return ([x, y, width, height]) => ({
    x: fraction((x + width / 2 - left) / across),
    y: fraction((y + height / 2 - top) / down),
    width: fraction(width / across),
    height: fraction(height / down),
  });
}

/** The objects of a conversation, and the words that they give meaning to. */
export class Scene implements SceneWords {
  readonly things: Thing[];
  readonly descriptions: Description[];
  readonly blank: boolean;
  readonly #kinds = new Map<string, Word>();
  readonly #words = new Map<string, Word>();
  readonly #named = new Map<string, Map<Description, number>>();

  constructor(
    objects: SceneObject[],
    readonly lexicon: Lexicon,
  ) {
    const byText = new Map<string, Description>();
    const place = placer(objects.flatMap(({ box }) => (box ? [box] : [])));
    this.things = objects.map(({ description: text = '', box }, index) => {
      const description = byText.get(text) ?? describe(text);
      byText.set(text, description);
      return { index, description, place: box && place(box) };
    });
    this.descriptions = [...byText.values()];
    for (const { kind, words } of this.descriptions) {
      if (kind) this.#kinds.set(kind.stem, kind);
      for (const word of words) this.#words.set(word.stem, word);
    }
    this.blank = !this.#words.size;
  }

  describes(word: Word): boolean {
    return this.#words.has(word.stem);
  }

  hasKind(word: Word): boolean {
    return this.#kinds.has(word.stem);
  }

  /** The scene's word that `word` is a slip for, or else `word`. */
  respelt(word: Word): Word {
    const { text } = word;
    if (text.length < SHORTEST_RESPELT - 1 || hasDigit(word) || this.describes(word) || this.lexicon.isWhole(word))
      return word;
    if (english.functionWords.has(text) || english.directions.has(text)) return word;
    for (const other of this.#words.values()) {
      const slip = other.text.length >= SHORTEST_RESPELT && oneSlipApart(word.stem, other.stem);
      if (slip) return { ...toWord(other.surface), plural: word.plural };
    }
    return word;
  }

  /** How well `word` names the thing that `description` describes, from 0 to 1. */
  kinship(word: Word, description: Description): number {
    return this.#namedBy(word).get(description) ?? 0;
  }

  namesKind(word: Word): boolean {
    return this.#namedBy(word).size > 0;
  }

  #namedBy(word: Word): Map<Description, number> {
    const key = word.text + word.stem;
    const known = this.#named.get(key);
    if (known) return known;
    const named = new Map<Description, number>();
    const likeness = new Map([...this.#kinds].map(([stem, kind]) => [stem, this.#likeness(word, kind)]));
    for (const description of this.descriptions) {
      const { kind, words } = description;
      if (!kind) continue;
      const covered = isCategory(word) && this.lexicon.categories.of(kind, words).includes(word.stem);
      const kinship = Math.max(likeness.get(kind.stem) ?? 0, covered ? 0.9 : 0);
      if (kinship) named.set(description, kinship);
    }
    this.#named.set(key, named);
    return named;
  }

  #likeness(word: Word, kind: Word): number {
    if (word.stem === kind.stem) return 1;
    if (english.nearNouns(word.stem, kind.stem)) return 0.7;
    const { stem, text } = word;
    if (this.describes(word) || english.colours.has(stem) || english.genericNouns.has(stem)) return 0;
    if (english.directions.has(text) || english.ordinals.has(text)) return 0;
    if (!this.lexicon.isWhole(word) || !this.lexicon.isWhole(kind)) return 0;
    const similarity = this.lexicon.similarity(word, kind);
    return similarity >= SAME_KIND ? Math.min(similarity, 0.7) : 0;
  }
}
