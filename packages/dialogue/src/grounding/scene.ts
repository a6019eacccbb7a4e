import type { Box, SceneObject } from '../conversation.js';
import type { Lexicon } from '../language/lexicon.js';
import type { SceneWords } from '../language/phrases.js';
import * as english from '../language/vocabulary.js';
import { splitWords, type Word } from '../language/words.js';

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
}

export interface Thing {
  index: number;
  /** Shared by objects with the same text, so that each text is matched once. */
  description: Description;
  place: Place | undefined;
}

/** Word vectors at least this alike name the same kind, where the scene has no closer word. */
export const SAME_KIND = 0.5;

function describe(text: string): Description {
  const all = splitWords(text);
  const words = all.filter((word) => !english.functionWords.has(word.text));
  const isNoun = (word: Word): boolean =>
    words.includes(word) && !english.colours.has(word.stem) && !english.shades.has(word.stem) && !/\d/.test(word.text);
  const first = all.findIndex(isNoun);
  // The name ends at the first preposition or comma after a possible noun.
  const end = all.findIndex((word, at) => at > first && !words.includes(word) && word.text !== 'and');
  const name = end < 0 || first < 0 ? all : all.slice(0, end);
  return {
    words,
    stems: new Set(words.map(({ stem }) => stem)),
    kind: name.findLast(isNoun) ?? words.at(-1),
    colours: words.map(({ stem }) => stem).filter((stem) => english.colours.has(stem)),
  };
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
  readonly #kinds = new Map<string, Word>();
  readonly #stems = new Set<string>();
  readonly #namesKind = new Map<string, boolean>();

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
    for (const { kind, stems } of this.descriptions) {
      if (kind) this.#kinds.set(kind.stem, kind);
      for (const stem of stems) this.#stems.add(stem);
    }
  }

  describes(word: Word): boolean {
    return this.#stems.has(word.stem);
  }

  hasKind(word: Word): boolean {
    return this.#kinds.has(word.stem);
  }

  /** How well `word` names the kind `kind`, from 0 to 1. */
  kinship(word: Word, kind: Word): number {
    if (word.stem === kind.stem) return 1;
    if (english.nearNouns(word.stem, kind.stem)) return 0.7;
    const { stem, text } = word;
    if (this.describes(word) || english.colours.has(stem) || english.genericNouns.has(stem)) return 0;
    if (english.directions.has(text) || english.ordinals.has(text)) return 0;
    // A word in several pieces is like any that shares one: "hi" and "hinge".
    if (this.lexicon.pieces(word).length > 1 || this.lexicon.pieces(kind).length > 1) return 0;
    const similarity = this.lexicon.similarity(word, kind);
    return similarity >= SAME_KIND ? Math.min(similarity, 0.7) : 0;
  }

  namesKind(word: Word): boolean {
    const names = this.#namesKind.get(word.text) ?? [...this.#kinds.values()].some((kind) => this.kinship(word, kind));
    this.#namesKind.set(word.text, names);
    return names;
  }
}
