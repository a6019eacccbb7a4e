import { wordPieceTokenizer } from '@deixis/models';
import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { Format, MAX_OUTPUT_TOKENS } from './drex/format.js';
import { agreement, findReferences, formatLabel, parseLabels, parseTurns } from './index.js';
import { findMentions } from './phrase-finder.js';
import { referencesSchema, referencesText } from './reference.js';

const reference = (type, attributes = '', position = '') => ({ type, attributes, position });
const talk = (...texts) =>
  texts.map((content, at) => ({ role: (texts.length - at) % 2 ? 'user' : 'assistant', content }));

test.each([
  [['How much is the light blue mug on the top shelf?'], 'light blue mug on the top shelf'],
  [['What are the price and rating of the red scarf and the gloves?'], 'red scarf. gloves'],
  [
    ['Any lamps?', 'The green one on the left, or the striped one.', 'Who makes that?'],
    'green lamps on the left. striped lamps',
  ],
  [['Is the dog friendly?', 'Very.', 'And the black one?'], 'black dog'],
  [['Thanks, that was a great help!'], 'item'],
  [['Hello!'], ''],
])('the phrase finder reads %j', (texts, expected) => {
  expect(referencesText(findReferences(talk(...texts)))).toBe(expected);
});

test('a landmark is looked for, and a place is not', () => {
  const types = (text) => findMentions(talk(text)).map(({ type }) => type);
  expect(types('Pass me the mug next to the laptop.')).toEqual(['mug', 'laptop']);
  expect(types('Pass me the mug on the left side of the counter.')).toEqual(['mug']);
});

test('agreement counts content words by slot, whatever their number and order', () => {
  const gold = [[reference('mugs', 'red', 'on the left'), reference('hat')], [reference('lamp', 'green')]];
  const guess = [[reference('hat'), reference('mug', 'red', 'at left')], [reference('lamp', '', 'in front')]];
  expect(agreement(gold, guess)).toEqual({ exact: 0.5, f1: 10 / 12, type: 1, attributes: 2 / 3, position: 2 / 3 });
});

test('version 1 of the label file opens, and a fault names its line', () => {
  const line =
    '{"version":1,"dialogue":7,"turn":2,"model":"m","references":[{"type":"hat","attributes":"","position":""}],"messages":[{"role":"user","content":"That hat."}]}\n';
  expect(formatLabel(parseLabels(line, 'f').get('7/2'))).toBe(line);
  expect(parseTurns(line, 'f')).toEqual([{ dialogue: 7, turn: 2, messages: talk('That hat.') }]);
  expect(() => parseLabels(line + line.replace(':1,', ':2,'), 'f')).toThrow('f, line 2: version: is 2');
  expect(() => parseTurns(line + line, 'f')).toThrow('f, line 2: an earlier line is also turn 2 of dialogue 7');
  expect(() => parseTurns('\n{"messages":[]}', 'f')).toThrow('f, line 2: messages: there is no user message');
});

const words = ['hat', 'red', 'left', 'a'.repeat(40)];
const tokens = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]', '|', ';', '.', 'item', ...words];
const format = new Format(wordPieceTokenizer(tokens), 3, 128);

/** The grammar again, written apart from `Format`, over a `w` for each word. */
const GRAMMAR = /^(w{1,16}(\|w{0,16}){0,2}(;w{1,16}(\|w{0,16}){0,2}){0,7})?\.$/;
const spelt = (ids) => ids.map((id) => (format.separators.includes(id) ? tokens[id] : 'w')).join('');

test("DREx's grammar allows every label, and reads it back", () => {
  const slot = (minLength) =>
    fc.array(fc.constantFrom(...words), { minLength, maxLength: 2 }).map((list) => list.join(' '));
  const label = fc.uniqueArray(fc.record({ type: slot(1), attributes: slot(0), position: slot(0) }), {
    maxLength: 8,
    selector: JSON.stringify,
  });
  const check = (references) => {
    const target = format.target(references);
    expect(target.every((id, at) => format.allows(target.slice(0, at), id))).toBe(true);
    expect(format.parse(target)).toEqual(references);
  };
  fc.assert(fc.property(label, check), { seed: 1 });
});

test('a label that is too long is cut to one that the grammar allows', () => {
  const slot = fc.nat(20).map((length) => 'red '.repeat(length));
  const label = fc.array(fc.record({ type: slot, attributes: slot, position: slot }), { minLength: 3, maxLength: 8 });
  const check = (references) => {
    const target = format.target(references);
    expect(target.every((id, at) => format.allows(target.slice(0, at), id))).toBe(true);
    expect(spelt(target)).toMatch(GRAMMAR);
  };
  fc.assert(fc.property(label, check), { seed: 1, numRuns: 200 });
});

test('whatever a model prefers, the grammar ends with valid references', () => {
  const ids = [...tokens.keys()].slice(5);
  const preferences = fc.array(fc.shuffledSubarray(ids, { minLength: ids.length }), { minLength: 1, maxLength: 12 });
  const check = (liked, neverEnds) => {
    const orders = neverEnds ? liked.map((order) => [...order.filter((id) => id !== format.end), format.end]) : liked;
    const output = [];
    while (output.at(-1) !== format.end)
      output.push(
        orders[output.length % orders.length].find((id) => format.allows(output, id)) ?? expect.unreachable(),
      );
    expect(output.length).toBeLessThanOrEqual(MAX_OUTPUT_TOKENS);
    expect(spelt(output)).toMatch(GRAMMAR);
    expect(v.is(referencesSchema, format.parse(output))).toBe(true);
  };
  fc.assert(fc.property(preferences, fc.boolean(), check), { seed: 1, numRuns: 300 });
});
