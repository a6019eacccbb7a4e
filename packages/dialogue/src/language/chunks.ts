import * as english from './vocabulary.js';
import { toWord, type Word } from './words.js';

/** A determiner and the content words after it; either may be missing. */
export interface Chunk {
  start: number;
  end: number;
  determiner: Word | undefined;
  run: Word[];
  /** It asks for one of several: "the larger of the two mugs". */
  single?: boolean;
}

export const isColour = (word: Word | undefined): boolean =>
  word !== undefined && (english.colours.has(word.stem) || english.shades.has(word.stem));

export const directionOf = (text: string): english.Direction | undefined => english.directions.get(text);

/** The direction that the word at `at` names, if it is not "right now", "put it back" or "the red top". */
export function directionAt(words: Word[], at: number): english.Direction | undefined {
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

function isContent(words: Word[], at: number): boolean {
  const { text } = words[at];
  // "Right. Now the mug" and "First, how do I pay?"
  const aside = at === 0 && words.length > 4 && [',', '.'].includes(words[1].text);
  if (aside && (text === 'right' || text === 'first')) return false;
  if (text === 'other' && words[at + 1]?.text === 'than') return false;
  if (text === 'top' || !english.directions.has(text)) return !english.functionWords.has(text);
  return directionAt(words, at) !== undefined;
}

/** Whether the word at `at` is a comma or "and" inside a list of colours. */
function joinsColours(words: Word[], at: number): boolean {
  const joins = (i: number): boolean => words[i]?.text === ',' || words[i]?.text === 'and';
  return joins(at) && isColour(words[joins(at - 1) ? at - 2 : at - 1]) && isColour(words[at + (joins(at + 1) ? 2 : 1)]);
}

export const textBetween = (words: Word[], start: number, end: number): string =>
  words
    .slice(Math.max(0, start), end)
    .map(({ text }) => text)
    .join(' ');

/** "What is next to the mug?" asks about a thing that it does not name. */
function asksWhatIsThere(words: Word[], at: number): boolean {
  const question = /^(whats|whos|(what|who) (is|are)) (\w+ing )?(between|next|beside|above|below|under|beneath|behind)/;
  return words[at].text.startsWith('wh') && question.test(textBetween(words, at, at + 4));
}

/** In "water the plant" and "box up everything", the first word is a verb, whatever else it names. */
function isCommand(words: Word[], at: number): boolean {
  const before = words[at - 1]?.text ?? '.';
  const object = /^((up|down|out|off) )?(the|a|an|my|both|all|those|these|this|it|them|everything)\b/;
  const opens = english.sentenceEnds.has(before) || ['please', 'you', 'to'].includes(before);
  return opens && !directionOf(words[at].text) && object.test(textBetween(words, at + 1, at + 3));
}

/** How many words join "the larger" or "one" to the noun in "…of the two mugs". */
function partitiveLength(words: Word[], at: number, run: Word[]): number {
  const selects = ({ text }: Word): boolean => english.sizes.has(text) || english.ordinals.has(text);
  if (words[at].text !== 'of' || run.length !== 1 || !(selects(run[0]) || run[0].text === 'one')) return 0;
  if (!['the', 'those', 'these'].includes(words[at + 1]?.text)) return 0;
  return english.numbers.has(words[at + 2]?.text) ? 3 : 2;
}

function chunkAt(words: Word[], start: number): Chunk | undefined {
  if (asksWhatIsThere(words, start))
    return { start, end: start + 1, determiner: toWord('the'), run: [toWord('thing')] };
  const { text } = words[start];
  if (english.pronouns.has(text)) return { start, end: start + 1, determiner: words[start], run: [] };
  const determiner = english.determiners.has(text) ? words[start] : undefined;
  if (!determiner && isCommand(words, start)) return;
  const chunk: Chunk = { start, end: start + (determiner ? 1 : 0), determiner, run: [] };
  while (chunk.end < words.length) {
    const { end: at, run } = chunk;
    const partitive = partitiveLength(words, at, run);
    if (partitive) chunk.single = true;
    else if (isContent(words, at)) run.push(words[at]);
    else if (
      !/^(pairs? of|(second|third) to last)/.test(textBetween(words, at - 1, at + 2)) &&
      !joinsColours(words, at)
    )
      break;
    chunk.end += partitive || 1;
  }
  return chunk.end > start ? chunk : undefined;
}

export function chunks(words: Word[]): Chunk[] {
  const found: Chunk[] = [];
  for (let at = 0; at < words.length; ) {
    const chunk = chunkAt(words, at);
    if (chunk) found.push(chunk);
    at = chunk?.end ?? at + 1;
  }
  return found;
}
