import { spellings } from './vocabulary.js';

export interface Word {
  /** As typed, in lower case. */
  surface: string;
  /** Without accents, apostrophes or hyphens. */
  text: string;
  /** The singular, in one spelling: what matching compares. */
  stem: string;
  plural: boolean;
}

const wordPattern = /\bt[- ]shirts?|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+|(?<=\d)\.\d+)?|[,;.?!]/gu;

function singular(text: string): string {
  if (text.length < 4 || !/([^sui]|menu|ski|taxi)s$/.test(text)) return text;
  if (/(ss|sh|ch|x|[at]o|bus|tus)es$/.test(text)) return text.slice(0, -2);
  return text.slice(0, -1);
}

function toWord(surface: string): Word {
  const text = surface.normalize('NFKD').replace(/[\p{M}'’ -]/gu, '');
  const base = singular(text);
  // "Battery" and "batteries", "hoodie" and "hoodies" all meet at -ie.
  const stem = spellings.get(base) ?? (base.length > 4 ? base.replace(/(?<=[^aeiou])y$/, 'ie') : base);
  return { surface, text, stem, plural: base !== text && !/['’]/.test(surface) };
}

export function splitWords(text: string): Word[] {
  return (text.toLowerCase().match(wordPattern) ?? []).map(toWord);
}
