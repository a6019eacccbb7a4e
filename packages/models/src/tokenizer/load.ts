import {
  type ModelFiles,
  type ModelSource,
  messageOf,
  type ReadOptions,
  readJson,
  readText,
  type SourceOptions,
} from '../sources/files.js';
import { openModel } from '../sources/open.js';
import { clipDefinition } from './clip.js';
import {
  type AddedToken,
  byteLevelDefinition,
  type SpecialTokens,
  type TokenizerDefinition,
  type VocabularyOptions,
  type WordPieceOptions,
  wordPieceDefinition,
} from './definitions.js';
import { Tokenizer, type TokenizerSettings } from './tokenizer.js';

type NamedToken = string | { content: string } | null;

/** `tokenizer_config.json`, over `special_tokens_map.json`. */
interface TokenizerConfig extends Partial<Record<`${keyof SpecialTokens}_token`, NamedToken>> {
  tokenizer_class?: string;
  model_max_length?: number;
  do_lower_case?: boolean;
  strip_accents?: boolean | null;
  tokenize_chinese_chars?: boolean;
  add_prefix_space?: boolean;
  additional_special_tokens?: NamedToken[];
  added_tokens_decoder?: Record<string, Omit<AddedToken, 'id'>>;
}

/** These split text with Python libraries, so their `vocab.txt` alone would give wrong ids. */
const FOREIGN_TOKENIZERS = /Japanese|Bertweet|Phobert|RoFormer|Herbert|KoBert/i;

function contentOf(token: NamedToken | undefined): string | undefined {
  return typeof token === 'string' ? token : token?.content;
}

function linesOf(text: string): string[] {
  return text
    .trimEnd()
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd());
}

async function vocabularyOptions(
  files: ModelFiles,
  config: TokenizerConfig,
  options: ReadOptions,
): Promise<VocabularyOptions> {
  const roles = ['unk', 'cls', 'sep', 'pad', 'mask'] as const;
  const named = roles.map((role) => [role, contentOf(config[`${role}_token`])]).filter(([, content]) => content);
  const special: Partial<SpecialTokens> = Object.fromEntries(named);
  if (config.added_tokens_decoder) {
    return {
      special,
      added: Object.entries(config.added_tokens_decoder).map(([id, token]) => ({ ...token, id: Number(id) })),
    };
  }
  const specials = [...Object.values(special), ...(config.additional_special_tokens ?? []).map(contentOf)];
  const ids = (await readJson<Record<string, number>>(files, 'added_tokens.json', options)) ?? {};
  return {
    special,
    added: Object.entries(ids).map(([content, id]) => ({ id, content, special: specials.includes(content) })),
  };
}

/** As in transformers, the config has the last word on the settings that both files hold. */
function overruled(definition: TokenizerDefinition, config: TokenizerConfig): TokenizerDefinition {
  const { normalizer, pre_tokenizer } = definition;
  if (normalizer?.type === 'BertNormalizer') {
    normalizer.lowercase = config.do_lower_case ?? normalizer.lowercase;
    normalizer.strip_accents = config.strip_accents ?? normalizer.strip_accents;
    normalizer.handle_chinese_chars = config.tokenize_chinese_chars ?? normalizer.handle_chinese_chars;
  }
  if (pre_tokenizer?.type === 'ByteLevel')
    pre_tokenizer.add_prefix_space = config.add_prefix_space ?? pre_tokenizer.add_prefix_space;
  return definition;
}

/** Reads the files now and builds later, so that a fault in their contents can be told from a failed read. */
async function readDefinition(
  files: ModelFiles,
  config: TokenizerConfig,
  options: ReadOptions,
): Promise<() => TokenizerDefinition> {
  const whole = await readJson<TokenizerDefinition>(files, 'tokenizer.json', options);
  if (whole) return () => whole;
  if (FOREIGN_TOKENIZERS.test(config.tokenizer_class ?? '')) {
    throw new Error(`${files.name} uses ${config.tokenizer_class}, which is not supported without a tokenizer.json.`);
  }
  const settings = await vocabularyOptions(files, config, options);
  const wordPieces = await readText(files, 'vocab.txt', options);
  if (wordPieces !== undefined) return () => wordPieceDefinition(linesOf(wordPieces), settings);
  const vocab = await readJson<Record<string, number>>(files, 'vocab.json', options);
  const merges = vocab && (await readText(files, 'merges.txt', options));
  const define = /^CLIP/.test(config.tokenizer_class ?? '') ? clipDefinition : byteLevelDefinition;
  if (vocab && merges !== undefined) return () => define(vocab, linesOf(merges), settings);
  throw new Error(`${files.name} has no tokenizer: it needs tokenizer.json, vocab.txt, or vocab.json and merges.txt.`);
}

export async function loadTokenizer(source: ModelSource, options: SourceOptions = {}): Promise<Tokenizer> {
  const files = await openModel(source, options);
  const parts = ['special_tokens_map.json', 'tokenizer_config.json'].map((path) =>
    readJson<TokenizerConfig>(files, path, options),
  );
  const config: TokenizerConfig = Object.assign({}, ...(await Promise.all(parts)));
  const define = await readDefinition(files, config, options);
  try {
    const settings = { padToken: contentOf(config.pad_token), maxLength: config.model_max_length ?? undefined };
    return new Tokenizer(overruled(define(), config), settings);
  } catch (error) {
    throw new Error(`Cannot build the tokenizer of ${files.name}: ${messageOf(error)}`, { cause: error });
  }
}

/** BERT's tokenizer over a list of tokens, whose places are their ids. */
export function wordPieceTokenizer(
  tokens: readonly string[],
  options: WordPieceOptions & TokenizerSettings = {},
): Tokenizer {
  return new Tokenizer(wordPieceDefinition(tokens, options), options);
}
