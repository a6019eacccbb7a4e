import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { expectEncodings } from '../../test/compare.js';
import { fixture, parse } from '../../test/support.js';
import { memoryFiles } from '../sources/files.js';
import { wordPieceDefinition } from './definitions.js';
import { loadTokenizer, wordPieceTokenizer } from './load.js';

const load = (contents) => loadTokenizer(memoryFiles(contents));
const uncased = await fixture('tokenizers/uncased');
const vocabulary = new TextDecoder().decode(uncased['vocab.txt']);
const { encodings } = parse(uncased['expected.json']);

describe.each(['uncased', 'cased', 'byte-level'])('%s', async (name) => {
  const contents = await fixture(`tokenizers/${name}`);
  const expected = parse(contents['expected.json']);
  const tokenizer = await load(contents);

  test("gives Python's ids for hard texts, pairs and truncation", () => expectEncodings(tokenizer, expected.encodings));

  test("gives Python's offsets", () => {
    const { text, offsets } = expected.spans;
    // A token of white space alone is empty, and may lie at either end of the space.
    const visible = (spans) => spans.map(([start, end]) => (start === end ? [] : [start, end]));
    expect(visible(tokenizer.spans(text).map(({ start, end }) => [start, end]))).toEqual(visible(offsets));
  });

  test('has an ordered span for each token of any text', () => {
    const check = (text) => {
      const spans = tokenizer.spans(text);
      expect(spans).toHaveLength(tokenizer.tokenize(text).length);
      for (const [index, { start, end }] of spans.entries()) {
        expect(start).toBeGreaterThanOrEqual(spans[index - 1]?.start ?? 0);
        expect(end).toBeGreaterThanOrEqual(start);
        expect(end).toBeLessThanOrEqual(text.length);
      }
    };
    fc.assert(fc.property(fc.string({ unit: 'grapheme' }), check), { seed: 1 });
  });

  test('truncates only as far as it must', () => {
    const check = (text, textPair, maxLength) => {
      const whole = tokenizer.encode({ text, textPair }).ids.length;
      expect(tokenizer.encode({ text, textPair }, { maxLength, truncation: true }).ids).toHaveLength(
        Math.min(whole, maxLength),
      );
    };
    fc.assert(fc.property(fc.string(), fc.string(), fc.integer({ min: 4, max: 20 }), check), { seed: 2 });
  });
});

test('byte-level text survives a round trip', async () => {
  const tokenizer = await load(await fixture('tokenizers/byte-level'));
  const text = 'Gospić 👍🏽\tjeans';
  expect(tokenizer.decode(tokenizer.encode(text).ids, { skipSpecialTokens: true })).toBe(text);
});

test('tokenizer.json gives the same ids as vocab.txt', async () => {
  const definition = wordPieceDefinition(vocabulary.trimEnd().split('\n'));
  expectEncodings(await load({ 'tokenizer.json': JSON.stringify(definition) }), encodings);
});

test('a vocabulary saved on Windows gives the same ids', async () => {
  expectEncodings(await load({ 'vocab.txt': `\ufeff${vocabulary.replaceAll('\n', ' \r\n')}` }), encodings);
});

test('added tokens keep their ids', async () => {
  const tokenizer = await load({ ...uncased, 'added_tokens.json': '{"[usr]": 500}' });
  expect(tokenizer.tokenize('[USR] hat')).toEqual([500, tokenizer.tokenId('hat')]);
});

test('text past the window, or not text at all, is refused', () => {
  const tokenizer = wordPieceTokenizer(['[UNK]', '[CLS]', '[SEP]', 'hat'], { maxLength: 4 });
  expect(tokenizer.encode('hat hat').ids).toEqual([1, 3, 3, 2]);
  expect(() => tokenizer.encode('hat hat hat')).toThrow('5 tokens, but at most 4 fit');
  expect(() => tokenizer.encode('x'.repeat(1_000_001), { truncation: true })).toThrow('the limit is 1000000');
  expect(() => tokenizer.encode(null)).toThrow('must be a string');
});

test.each([
  [{}, 'has no tokenizer'],
  [{ 'tokenizer.json': '{"model":' }, 'Cannot read tokenizer.json of the model'],
  [{ 'tokenizer.json': '{}' }, 'Cannot build the tokenizer'],
  [{ 'vocab.txt': 'hat\n' }, 'no [UNK] token'],
  [{ ...uncased, 'tokenizer_config.json': '{"tokenizer_class":"BertJapaneseTokenizer"}' }, 'not supported'],
])('bad files are explained (%#)', (contents, message) => expect(load(contents)).rejects.toThrow(message));
