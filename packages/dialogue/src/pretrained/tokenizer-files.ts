import { loadTokenizer, type ModelFiles, memoryFiles, readText, type Tokenizer } from '@deixis/models';

/** A tokenizer as transformers stores it: each file's text, by its name. */
export type TokenizerFiles = Record<string, string>;

const FILES = [
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
  'added_tokens.json',
  'vocab.txt',
  'vocab.json',
  'merges.txt',
];
const SPECIAL_TOKENS = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]'];
const LARGEST_VOCABULARY = 30_000;

export async function readTokenizerFiles(source: ModelFiles): Promise<TokenizerFiles> {
  const texts = await Promise.all(FILES.map((name) => readText(source, name)));
  return Object.fromEntries(FILES.map((name, at) => [name, texts[at]]).filter(([, text]) => text !== undefined));
}

export function openTokenizer(files: TokenizerFiles, name: string): Promise<Tokenizer> {
  return loadTokenizer(memoryFiles(files, name));
}

/** BERT's uncased tokenizer over the words that `texts` hold more than once. */
export function ownTokenizerFiles(texts: Iterable<string>): TokenizerFiles {
  const counts = new Map<string, number>();
  for (const text of texts) {
    const plain = text
      .toLowerCase()
      .normalize('NFD')
      .replace(/\p{Mn}/gu, '');
    for (const [word] of plain.matchAll(/\p{sc=Han}|[^\s\p{P}\p{C}\p{sc=Han}$+<=>^`|~]+|[^\s\p{C}]/gu))
      counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const common = [...counts].filter(([, count]) => count > 1).sort((a, b) => b[1] - a[1]);
  const tokens = [...SPECIAL_TOKENS, ...common.map(([word]) => word)].slice(0, LARGEST_VOCABULARY);
  return {
    'vocab.txt': `${tokens.join('\n')}\n`,
    'tokenizer_config.json': JSON.stringify({ tokenizer_class: 'BertTokenizer', do_lower_case: true }),
  };
}

/** One more than the highest id. */
export function vocabularySize(files: TokenizerFiles): number {
  const json = (name: string) => JSON.parse(files[name] ?? '{}');
  const whole = json('tokenizer.json');
  const vocabulary = whole.model?.vocab ?? files['vocab.txt']?.trimEnd().split('\n') ?? json('vocab.json');
  const added: unknown[] = [
    ...(whole.added_tokens ?? []).map(({ id }: { id: number }) => id),
    ...Object.keys(json('tokenizer_config.json').added_tokens_decoder ?? {}),
    ...Object.values(json('added_tokens.json')),
  ];
  return added.reduce((size: number, id) => Math.max(size, Number(id) + 1), Object.keys(vocabulary).length);
}

export function withSettings(files: TokenizerFiles, settings: object): TokenizerFiles {
  const config = { ...JSON.parse(files['tokenizer_config.json'] ?? '{}'), ...settings };
  return { ...files, 'tokenizer_config.json': JSON.stringify(config, null, 2) };
}

/** Appends `tokens` to the vocabulary, in each file where some version of transformers looks for them. */
export function withTokens(files: TokenizerFiles, tokens: string[]): TokenizerFiles {
  if (!tokens.length) return files;
  const first = vocabularySize(files);
  const options = { single_word: false, lstrip: true, rstrip: false, normalized: false, special: true };
  const added = tokens.map((content, at) => ({ id: first + at, content, ...options }));
  const json = (name: string) => JSON.parse(files[name] ?? '{}');
  const ids = { ...json('added_tokens.json'), ...Object.fromEntries(added.map(({ content, id }) => [content, id])) };
  const changed: TokenizerFiles = { ...files, 'added_tokens.json': JSON.stringify(ids) };
  if (files['tokenizer.json']) {
    const whole = json('tokenizer.json');
    changed['tokenizer.json'] = JSON.stringify({ ...whole, added_tokens: [...whole.added_tokens, ...added] });
  }
  const earlier = Object.entries(json('added_tokens.json')).map(([content, id]) => [id, { content, special: false }]);
  const added_tokens_decoder = {
    ...(json('tokenizer_config.json').added_tokens_decoder ?? Object.fromEntries(earlier)),
    ...Object.fromEntries(added.map(({ id, ...token }) => [id, token])),
  };
  return withSettings(changed, { added_tokens_decoder });
}
