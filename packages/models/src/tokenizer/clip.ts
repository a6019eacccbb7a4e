import type { TokenizerDefinition, VocabularyOptions } from './definitions.js';

const [START, END] = ['<|startoftext|>', '<|endoftext|>'];
/** Contractions, runs of letters, single digits, and runs of anything else. */
const WORD = String.raw`'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^ \p{L}\p{N}]+`;

/** CLIP's tokenizer, from a `vocab.json` and the lines of a `merges.txt`: lower case, with the ends of words marked. */
export function clipDefinition(
  vocab: Record<string, number>,
  merges: readonly string[],
  { special }: VocabularyOptions = {},
): TokenizerDefinition {
  const added = [...new Set([START, END, special?.pad ?? END])].map((content) => {
    if (!Object.hasOwn(vocab, content)) throw new Error(`The vocabulary has no ${content} token.`);
    return { id: vocab[content], content, special: true };
  });
  const byteLevel = { type: 'ByteLevel', add_prefix_space: false, use_regex: false };
  return {
    added_tokens: added,
    normalizer: {
      type: 'Sequence',
      normalizers: [
        { type: 'NFC' },
        { type: 'Replace', pattern: { Regex: String.raw`\p{White_Space}+` }, content: ' ' },
        // JavaScript lowers a word's last Σ to ς, where Python's tokenizers give σ.
        { type: 'Replace', pattern: { String: 'Σ' }, content: 'σ' },
        { type: 'Lowercase' },
      ],
    },
    pre_tokenizer: {
      type: 'Sequence',
      pretokenizers: [{ type: 'Split', pattern: { Regex: WORD }, behavior: 'Removed', invert: true }, byteLevel],
    },
    model: {
      type: 'BPE',
      vocab,
      merges: merges.filter((line) => line && !line.startsWith('#version')),
      end_of_word_suffix: '</w>',
      unk_token: END,
    },
    post_processor: { type: 'RobertaProcessing', cls: [START, vocab[START]], sep: [END, vocab[END]] },
    decoder: byteLevel,
  };
}
