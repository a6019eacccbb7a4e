import { functionWords, irregularPlurals, spellings } from './vocabulary.js';

export interface Word {
  /** As typed, in lower case. */
  surface: string;
  /** Without accents, apostrophes or hyphens. */
  text: string;
  /** The singular, in one spelling: what matching compares. */
  stem: string;
  plural: boolean;
}

/** "10kg" is two words, and the stop in "notes.txt" ends no sentence. */
const wordPattern =
  /\bt[- ]shirts?|\d+(?:\.\d+)?(?=(?:[mck]?[mgl]|[kmgt]b|oz|lbs?|ft|in|[wv])\b)|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+|(?<=\d)\.\d+)?|#(?=\d)|[,;?!]|\.(?!\p{L})/gu;
const CACHED_WORDS = 50_000;
const known = new Map<string, Word>();

function singular(text: string): string {
  if (text.length < 4 || !/([^sui]|menu|ski|taxi)s$/.test(text)) return text;
  if (/(ss|sh|ch|x|[at]o|bus|tus)es$/.test(text)) return text.slice(0, -2);
  return text.slice(0, -1);
}

function analyse(surface: string): Word {
  const text = surface.normalize('NFKD').replace(/[\p{M}'’ -]/gu, '');
  const base = irregularPlurals.get(text) ?? singular(text);
  // "Battery" and "batteries", "hoodie" and "hoodies" all meet at -ie.
  const stem = spellings.get(base) ?? (base.length > 4 ? base.replace(/(?<=[^aeiou])y$/, 'ie') : base);
  return { surface, text, stem, plural: base !== text && !/['’]/.test(surface) };
}

/** A new object each time, since phrases tell a word's occurrences apart. */
export function toWord(surface: string): Word {
  if (known.size >= CACHED_WORDS) known.clear();
  const word = known.get(surface) ?? analyse(surface);
  known.set(surface, word);
  return { ...word };
}

export function splitWords(text: string): Word[] {
  const words = (text.toLowerCase().match(wordPattern) ?? []).map(toWord);
  // "Light" is a shade in "light blue" and "it is light", and a noun in "the light by the door".
  for (const [at, word] of words.entries()) {
    if (word.stem !== 'light' || !word.text.match(/^lights?$/)) continue;
    const [before, after] = [words[at - 1]?.text, words[at + 1]?.text ?? '.'];
    const ends = functionWords.has(after) && !['and', 'or', ','].includes(after);
    if (word.plural || (ends && before && (before === 'the' || !functionWords.has(before)))) word.stem = 'lamp';
  }
  return words;
}
