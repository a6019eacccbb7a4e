import { Tokenizer as Library } from '@huggingface/tokenizers';
import type { TokenizerDefinition, TokenSpan } from './definitions.js';
import { mendLibrary } from './mend.js';
import { tokenSpans } from './spans.js';

export type TextInput = string | { text: string; textPair?: string };

export interface Encoding {
  /** With the special tokens. */
  ids: number[];
  typeIds: number[];
}

export interface EncodeOptions {
  /** The most tokens allowed, special ones included; by default the tokenizer's own. */
  maxLength?: number;
  /** Cuts the end off longer text, from the longer of a pair first. Otherwise such text is an error. */
  truncation?: boolean;
}

export interface TokenizerSettings {
  padToken?: string;
  maxLength?: number;
}

/** Far above any window, and low enough that a mistaken file is refused at once. */
const MAX_TEXT_LENGTH = 1_000_000;

/** How many tokens of each text stay, as in Python's `longest_first`. */
function keptLengths(first: number, second: number, room: number): [number, number] {
  if (first + second <= room) return [first, second];
  const shorter = Math.min(first, second, Math.floor(room / 2));
  return first > second ? [room - shorter, shorter] : [shorter, room - shorter];
}

/** Turns text into the same ids as Python's tokenizers. */
export class Tokenizer {
  private readonly library: Library;
  readonly padId: number;
  readonly maxLength: number;

  constructor(
    private readonly definition: TokenizerDefinition,
    { padToken, maxLength = Number.POSITIVE_INFINITY }: TokenizerSettings = {},
  ) {
    this.library = new Library(definition, {});
    mendLibrary(this.library, definition);
    this.padId = (padToken ? this.tokenId(padToken) : undefined) ?? this.tokenId('[PAD]') ?? this.tokenId('<pad>') ?? 0;
    this.maxLength = maxLength;
  }

  tokenId(token: string): number | undefined {
    return this.library.token_to_id(token);
  }

  /** The ids of the text alone: no special tokens, no window. */
  tokenize(text: string): number[] {
    return this.idsOf(this.split(text));
  }

  encode(input: TextInput, { maxLength = this.maxLength, truncation = false }: EncodeOptions = {}): Encoding {
    const { text, textPair } =
      typeof input === 'object' && input !== null ? input : { text: input, textPair: undefined };
    const first = this.split(text);
    const second = textPair === undefined ? null : this.split(textPair);
    const specials = this.join([], second && []).ids.length;
    const length = specials + first.length + (second?.length ?? 0);
    if (length <= maxLength) return this.join(first, second);
    if (!truncation) {
      throw new Error(`The text has ${length} tokens, but at most ${maxLength} fit. Shorten it or ask for truncation.`);
    }
    if (!(Number.isInteger(maxLength) && maxLength >= specials)) {
      throw new Error(`maxLength must be a whole number of at least ${specials}, not ${maxLength}.`);
    }
    const [keptFirst, keptSecond] = keptLengths(first.length, second?.length ?? 0, maxLength - specials);
    return this.join(first.slice(0, keptFirst), second?.slice(0, keptSecond) ?? null);
  }

  /** Where the first `limit` tokens of `tokenize(text)` lie in the text. */
  spans(text: string, limit?: number): TokenSpan[] {
    return tokenSpans(this.library, this.definition, text, this.split(text).slice(0, limit));
  }

  /** How many special tokens `encode` puts before and after a single text. */
  get frame(): { before: number; after: number } {
    const tokens = this.library.post_processor?.([''], null, true).tokens ?? [''];
    return { before: tokens.indexOf(''), after: tokens.length - 1 - tokens.indexOf('') };
  }

  /** Only then are words known well: the other kinds take a run of Chinese for one word. */
  get isWordPiece(): boolean {
    return Boolean(this.definition.model.continuing_subword_prefix);
  }

  /** `cleanUpSpaces` drops the space before punctuation, as WordPiece needs. Byte-level tokens are exact without it. */
  decode(ids: ArrayLike<number>, { skipSpecialTokens = false, cleanUpSpaces = this.isWordPiece } = {}): string {
    const options = { skip_special_tokens: skipSpecialTokens, clean_up_tokenization_spaces: cleanUpSpaces };
    return ids.length === 0 ? '' : this.library.decode(Array.from(ids), options);
  }

  private split(text: string): string[] {
    if (typeof text !== 'string') throw new Error('The text must be a string, or { text, textPair }.');
    if (text.length > MAX_TEXT_LENGTH) {
      throw new Error(`The text has ${text.length} characters; the limit is ${MAX_TEXT_LENGTH}.`);
    }
    return this.library.tokenize(text);
  }

  private idsOf(tokens: string[]): number[] {
    return tokens.map((token) => this.tokenId(token) ?? this.library.model?.unk_token_id ?? 0);
  }

  private join(first: string[], second: string[] | null): Encoding {
    const joined = this.library.post_processor?.(first, second, true) ?? { tokens: first.concat(second ?? []) };
    // The library numbers RoBERTa's second text 1, a type that RoBERTa does not have.
    const typeIds = this.definition.post_processor?.type === 'RobertaProcessing' ? undefined : joined.token_type_ids;
    return { ids: this.idsOf(joined.tokens), typeIds: typeIds ?? joined.tokens.map(() => 0) };
  }
}
