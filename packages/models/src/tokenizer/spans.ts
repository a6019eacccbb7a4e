import type { Tokenizer as Library } from '@huggingface/tokenizers';
import type { TokenizerDefinition, TokenSpan } from './definitions.js';

type Range = { start: number; end: number };

/** The text as tokens spell it, and where in the original each of its letters came from. */
function spell(text: string, lettersOf: (piece: string) => string): { spelling: string; origins: Range[] } {
  let spelling = '';
  const origins: Range[] = [];
  for (const { 0: cluster, index } of text.matchAll(/\P{M}\p{M}*|\p{M}+/gu)) {
    // A letter's marks have places of their own, unless the normaliser composes them with it.
    const parts = [...cluster];
    const separable = parts.length === 1 || parts.map(lettersOf).join('') === lettersOf(cluster);
    let range = { start: index, end: index };
    for (const part of separable ? parts : [cluster]) {
      const letters = lettersOf(part);
      // A stripped accent stays with the letter before it.
      if (letters) range = { start: range.end, end: range.end };
      range.end += part.length;
      spelling += letters;
      while (origins.length < spelling.length) origins.push(range);
    }
  }
  return { spelling, origins };
}

/**
 * The library keeps no offsets, so they are recovered: each character is normalised alone,
 * and the tokens are then found in order in the result.
 */
export function tokenSpans(
  library: Library,
  definition: TokenizerDefinition,
  text: string,
  tokens: string[],
): TokenSpan[] {
  const prefix = definition.model.continuing_subword_prefix as string | undefined;
  const spaces = JSON.stringify(definition.pre_tokenizer).includes('"ByteLevel"') ? /Ġ/g : /[▁\s]/g;
  const words = (piece: string): string[] => {
    const normalized = library.normalizer?.(piece) ?? piece;
    return (library.pre_tokenizer?.(normalized) ?? [normalized]).flatMap((word: string) => word.split(spaces));
  };

  const { spelling, origins } = spell(text, (piece) => words(piece).join(''));
  let length = 0;
  const wordEnds = words(text).map((letters) => (length += letters.length));

  const added = new Set(definition.added_tokens.map(({ content }) => content));
  let cursor = 0;
  let word = 0;
  return tokens.map((token) => {
    const bare = prefix && token.startsWith(prefix) ? token.slice(prefix.length) : token;
    const letters = added.has(token) ? words(token).join('') : bare.replace(spaces, '');
    const isUnknownWord = prefix && token === library.model?.unk_token && !spelling.startsWith(letters, cursor);
    const start = isUnknownWord ? cursor : Math.max(cursor, spelling.indexOf(letters, cursor));
    while (wordEnds[word] <= start) word++;
    cursor = isUnknownWord ? (wordEnds[word] ?? spelling.length) : start + letters.length;
    const from = origins[start]?.start ?? text.length;
    const end = cursor > start ? (origins[cursor - 1]?.end ?? text.length) : from;
    return { start: from, end, continuesWord: start > (wordEnds[word - 1] ?? 0) };
  });
}
