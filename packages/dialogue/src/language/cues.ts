import type { Message } from '../conversation.js';
import { hash } from '../random.js';
import { isListedNoun } from './categories.js';
import { isColour } from './chunks.js';
import { splitWords, type Word } from './words.js';

/** The hash of a fact about some text, and how much it counts. */
export type Cue = [hash: number, value: number];

const WORDS_READ = 200;
/** About the norm of a message's other cues. */
const LETTERS_NORM = 10;

export function ngramCues(texts: string[], longest: number, prefix = ''): Cue[] {
  const framed = ['^', ...texts, '$'];
  const hashes = new Set<number>();
  for (let length = 1; length <= longest; length++) {
    for (let at = 0; at + length <= framed.length; at++)
      hashes.add(hash(prefix + framed.slice(at, at + length).join(' ')));
  }
  return [...hashes].map((value) => [value, 1]);
}

export const textsOf = (words: Word[]): string[] => words.map(({ text }) => text);

/** "The grey and white coats" becomes "the COLOUR THINGS". */
function outline(words: Word[]): string[] {
  const texts: string[] = [];
  for (const word of words) {
    if (isColour(word)) {
      while (texts.at(-1) === 'and' || texts.at(-1) === ',' ? texts.at(-2) === 'COLOUR' : texts.at(-1) === 'COLOUR')
        texts.pop();
      texts.push('COLOUR');
    } else if (isListedNoun(word)) texts.push(word.plural ? 'THINGS' : 'THING');
    else texts.push(/^[\d.]+$/.test(word.text) ? 'NUMBER' : word.text);
  }
  return texts;
}

const weighted = (facts: string[], value: number): Cue[] => [...new Set(facts)].map((fact) => [hash(fact), value]);

/** Runs of letters see through inflections and slips: "comparision", "cheapest". */
function letterCues(words: Word[]): Cue[] {
  const text = ` ${textsOf(words).join(' ')} `;
  const runs = new Set<string>();
  for (let length = 3; length <= 6; length++) {
    for (let at = 0; at + length <= text.length; at++) runs.add(`<${text.slice(at, at + length)}`);
  }
  return weighted([...runs], LETTERS_NORM / Math.sqrt(runs.size));
}

export function messageCues(words: Word[]): Cue[] {
  const texts = outline(words);
  const counts = ['COLOUR', 'THING', 'THINGS', 'the', 'and', 'that', '?'].map(
    (counted) => `${counted}#${Math.min(4, texts.filter((text) => text === counted).length)}`,
  );
  return [
    ...ngramCues(texts, 3),
    ...weighted([...texts.map((text) => `=${text}`), ...counts], 1.5),
    ...letterCues(words),
  ];
}

/** How many objects the last of `messages` showed, up to three. */
export function shownCount(messages: Message[]): number {
  const last = messages.at(-1);
  return last?.role === 'assistant' ? Math.min(3, last.objects?.length ?? 0) : 0;
}

/** The last user message of `messages` and the reply to it. Nothing earlier is read. */
export function exchangeCues(messages: Message[]): Cue[] {
  const said = (message: Message | undefined, role: Message['role']): Cue[] =>
    ngramCues(outline(splitWords(message?.role === role ? message.content : '').slice(0, WORDS_READ)), 2, role);
  return [
    ...said(messages.at(-2), 'user'),
    ...said(messages.at(-1), 'assistant'),
    [hash(`shown ${shownCount(messages)}`), 1],
  ];
}
