import type { Tokenizer } from '../tokenizer/tokenizer.js';

/** Turns ids into text as they arrive. A character whose bytes span several tokens is held back until it is whole. */
export class TextStream {
  private held: number[] = [];

  /** `before` holds the ids that came earlier, on which some tokenizers' spacing depends. */
  constructor(
    private readonly tokenizer: Tokenizer,
    private before: readonly number[] = [],
  ) {}

  /** The text that this token completes, which may be empty. */
  push(id: number): string {
    this.held.push(id);
    const text = this.rest();
    if (text.endsWith('\ufffd')) return '';
    [this.before, this.held] = [this.held, []];
    return text;
  }

  /** What is held back, for the end of the text. */
  rest(): string {
    const decode = (ids: readonly number[]): string => this.tokenizer.decode(ids, { cleanUpSpaces: false });
    return decode([...this.before, ...this.held]).slice(decode(this.before).length);
  }
}
