import type { Tokenizer } from '@deixis/models';
import type { Message } from '../../conversation.js';
import { distinct, type Reference, referenceLimits, slots } from '../reference.js';
import { spoken } from '../turns.js';

/** References are written as `jeans | light blue | on the left ; hat .`, with empty slots at the end left out. */
export const SEPARATORS = ['|', ';', '.'];
/** Words after which a pretrained model already tends to name an item. */
const CUE = 'asks about the';
export const MAX_OUTPUT_TOKENS = 96;
const MAX_SLOT_TOKENS = 16;
/** Far more than a window holds. */
const MAX_PROMPT_CHARACTERS = 20_000;

/** All in lower case, so that a word is the same token wherever it is copied to. */
export function promptText(messages: Message[], history: number): string {
  const said = spoken(messages)
    .slice(-history)
    .map(({ role, content }) => `${role}: ${content}`);
  return `${said.join(' ').slice(-MAX_PROMPT_CHARACTERS)} ${CUE}`.toLowerCase().replace(/[\s|]+/g, ' ');
}

/** Turns dialogues and references into a tokenizer's ids, and says which id may come next. */
export class Format {
  readonly nextSlot: number;
  readonly nextReference: number;
  readonly end: number;
  readonly separators: number[];

  constructor(
    private readonly tokenizer: Tokenizer,
    /** How many of the last messages are read. */
    private readonly history: number,
    private readonly window: number,
  ) {
    this.separators = SEPARATORS.flatMap((text) => tokenizer.tokenize(` ${text}`));
    if (new Set(this.separators).size !== SEPARATORS.length)
      throw new Error(`DREx needs one token for each of ${SEPARATORS.join(' ')}`);
    if (window <= MAX_OUTPUT_TOKENS) throw new Error(`DREx needs a window of over ${MAX_OUTPUT_TOKENS} tokens`);
    [this.nextSlot, this.nextReference, this.end] = this.separators;
  }

  /** A dialogue that passes the window loses its start. */
  prompt(messages: Message[]): number[] {
    return this.tokenizer.tokenize(promptText(messages, this.history)).slice(MAX_OUTPUT_TOKENS - this.window);
  }

  target(references: Reference[]): number[] {
    const ids = references.flatMap((reference, at) => {
      const filled = slots.map((slot) => this.words(reference[slot]).slice(0, MAX_SLOT_TOKENS));
      if (filled[0].length === 0) filled[0] = this.words('item');
      const written = filled.slice(0, filled.findLastIndex(({ length }) => length > 0) + 1);
      return written.flatMap((words, slot) => [
        ...(slot > 0 ? [this.nextSlot] : at > 0 ? [this.nextReference] : []),
        ...words,
      ]);
    });
    const kept = ids.slice(0, MAX_OUTPUT_TOKENS - 1);
    if (kept.at(-1) === this.nextReference) kept.pop();
    return [...kept, this.end];
  }

  /** The grammar: whether `id` may follow `output`. Ending is always allowed, except where a type must come. */
  allows(output: number[], id: number): boolean {
    if (output.length >= MAX_OUTPUT_TOKENS - 1) return id === this.end;
    if (output.length === MAX_OUTPUT_TOKENS - 2 && id === this.nextReference) return false;
    const references = this.split(output);
    const open = references[references.length - 1];
    if (!this.separators.includes(id)) return open[open.length - 1].length < MAX_SLOT_TOKENS;
    if (open[0].length === 0) return id === this.end && output.length === 0;
    if (id === this.nextSlot) return open.length < slots.length;
    return id === this.end || references.length < referenceLimits.references;
  }

  parse(output: number[]): Reference[] {
    const text = (ids: number[] = []): string => this.tokenizer.decode(ids).trim().slice(0, referenceLimits.slotLength);
    const references = this.split(output.filter((id) => id !== this.end))
      .map(([type, attributes, position]) => ({
        type: text(type),
        attributes: text(attributes),
        position: text(position),
      }))
      .filter(({ type }) => type);
    return distinct(references);
  }

  private words(text: string): number[] {
    const words = text
      .toLowerCase()
      .replace(/[\s|;.]+/g, ' ')
      .trim();
    return words ? this.tokenizer.tokenize(` ${words}`) : [];
  }

  /** The ids of each slot of each reference. */
  private split(output: number[]): number[][][] {
    const references: number[][][] = [[[]]];
    for (const id of output) {
      const open = references[references.length - 1];
      if (id === this.nextReference) references.push([[]]);
      else if (id === this.nextSlot) open.push([]);
      else open[open.length - 1].push(id);
    }
    return references;
  }
}
