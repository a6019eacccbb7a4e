export interface Step {
  type: string;
  [setting: string]: unknown;
}

export interface AddedToken {
  id: number;
  content: string;
  special: boolean;
  normalized?: boolean;
  lstrip?: boolean;
  rstrip?: boolean;
}

/** The contents of a `tokenizer.json`. */
export interface TokenizerDefinition {
  added_tokens: AddedToken[];
  normalizer: Step | null;
  pre_tokenizer: Step | null;
  model: Partial<Step>;
  post_processor: Step | null;
  decoder: Step | null;
}

export type SpecialTokens = Record<'unk' | 'cls' | 'sep' | 'pad' | 'mask', string>;

export interface VocabularyOptions {
  special?: Partial<SpecialTokens>;
  /** Tokens beyond the vocabulary, or settings for some within it. */
  added?: AddedToken[];
}

export interface WordPieceOptions extends VocabularyOptions {
  lowercase?: boolean;
  /** By default, as `lowercase`. */
  stripAccents?: boolean | null;
  splitChinese?: boolean;
}

const BERT_SPECIALS: SpecialTokens = { unk: '[UNK]', cls: '[CLS]', sep: '[SEP]', pad: '[PAD]', mask: '[MASK]' };
const ROBERTA_SPECIALS: SpecialTokens = { unk: '<unk>', cls: '<s>', sep: '</s>', pad: '<pad>', mask: '<mask>' };
const END_OF_TEXT = '<|endoftext|>';

function specialSteps(
  vocab: Record<string, number>,
  special: SpecialTokens,
  added: AddedToken[],
  type: string,
): Pick<TokenizerDefinition, 'added_tokens' | 'post_processor'> {
  const known = (content: string): boolean => added.some((token) => token.content === content);
  const tokens = Object.values(special)
    .filter((content) => Object.hasOwn(vocab, content) && !known(content))
    .map((content) => ({ id: vocab[content], content, special: true, lstrip: content === ROBERTA_SPECIALS.mask }))
    .concat(added.map((token) => ({ lstrip: false, ...token })));
  const entry = (content: string): [string, number] => {
    const token = tokens.find((candidate) => candidate.content === content);
    if (!token) throw new Error(`The vocabulary has no ${content} token.`);
    return [content, token.id];
  };
  entry(special.unk);
  return { added_tokens: tokens, post_processor: { type, cls: entry(special.cls), sep: entry(special.sep) } };
}

/** BERT's tokenizer, from the lines of a `vocab.txt`. */
export function wordPieceDefinition(tokens: readonly string[], options: WordPieceOptions = {}): TokenizerDefinition {
  const { lowercase = true, stripAccents = null, splitChinese = true, added = [] } = options;
  const special = { ...BERT_SPECIALS, ...options.special };
  const vocab = Object.fromEntries(tokens.map((token, id) => [token, id]));
  return {
    ...specialSteps(vocab, special, added, 'BertProcessing'),
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: splitChinese,
      strip_accents: stripAccents,
      lowercase,
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: { type: 'WordPiece', vocab, unk_token: special.unk, continuing_subword_prefix: '##' },
    decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
  };
}

/** RoBERTa's or GPT-2's tokenizer, from a `vocab.json` and the lines of a `merges.txt`. */
export function byteLevelDefinition(
  vocab: Record<string, number>,
  merges: readonly string[],
  options: VocabularyOptions & { addPrefixSpace?: boolean } = {},
): TokenizerDefinition {
  const byteLevel = { type: 'ByteLevel', add_prefix_space: options.addPrefixSpace ?? false, trim_offsets: true };
  const { special, added = [] } = options;
  // GPT-2 has one special token, and puts nothing around a text.
  const unframed = Object.hasOwn(vocab, END_OF_TEXT) && !Object.hasOwn(vocab, special?.cls ?? ROBERTA_SPECIALS.cls);
  const others = added.filter(({ content }) => content !== END_OF_TEXT);
  return {
    ...(unframed
      ? {
          added_tokens: [{ id: vocab[END_OF_TEXT], content: END_OF_TEXT, special: true }, ...others],
          post_processor: null,
        }
      : specialSteps(vocab, { ...ROBERTA_SPECIALS, ...special }, added, 'RobertaProcessing')),
    normalizer: null,
    pre_tokenizer: byteLevel,
    model: { type: 'BPE', vocab, merges: merges.filter((line) => line && !line.startsWith('#version')) },
    decoder: byteLevel,
  };
}

/** `text.slice(start, end)` is the token's source. */
export interface TokenSpan {
  start: number;
  end: number;
  /** Whether the token before belongs to the same word. */
  continuesWord: boolean;
}
