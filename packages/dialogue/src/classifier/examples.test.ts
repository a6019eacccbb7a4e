import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLabelledTexts } from './examples.js';

const read = (text: string, name = 'reviews.csv') =>
  readLabelledTexts({ name, text }, { text: 'text', label: 'label' }).map(({ text, label }) => [text, label]);

test.each([
  ['plain', 'text,label\n"Soft, warm",1\nA 5" heel,0\n'],
  ['semicolons, from Windows', 'sep=;\r\nId;Label ;Text\r\n1;1;Soft, warm\r\n;;\r\n2;0;"A 5"" heel"\r\n'],
  ['tabs, under a title', 'Reviews, by text\n\ntext\tlabel\nSoft, warm\t1\ntext\tlabel\nA 5" heel\t0'],
  ['an empty first column', '\ttext\tlabel\n\tSoft, warm\t1\n\tA 5" heel\t0'],
  ['spaces after commas', 'label, text\n1, "Soft, warm"\n0, A 5" heel'],
  ['JSON Lines', '{"text": "Soft, warm", "label": 1}\r\n\r\n{"label": "0", "text": "A 5\\" heel", "id": 2}'],
])('reads a file: %s', (_, text) => {
  expect(read(text)).toEqual([
    ['Soft, warm', '1'],
    ['A 5" heel', '0'],
  ]);
});

test.each([
  ['Soft,1\n', 'has no header with the columns "text" and "label"; it begins with "Soft,1"'],
  ['text,label\n', 'has no examples'],
  ['text,label,label\n', 'must each name one column'],
  ['text,label\nSoft, warm,1\n', 'line 2 has more cells than the header'],
  ['text,label\nSoft,1\nHard\n', 'line 3: "label" is missing'],
  ['text,label\n"Soft,1\n', 'Quote Not Closed'],
  ['text,label\nSoft,Good\nWarm,good\n', 'the label "good" on line 3 is "Good" on line 2'],
  ['text,label\nSoft,1\nWarm,1.0\n', 'Spell them alike'],
  ['text,label\nSoft,good\nWarm,ｇｏｏｄ.\n', 'Spell them alike'],
  ['{"text": "Soft", "label": [1]}', 'line 1: "label" must be one text or number'],
  ['{"text": "Soft", "label": 1}\n{', 'line 2, is not valid JSON'],
])('refuses %j', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test('refuses a JSON list', () => {
  expect(() => read('[{"text": "Soft", "label": 1}]', 'reviews.json')).toThrow('one object on each line');
});

test('any quoted text comes back', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a,;"\n é') }).map((middle) => `a${middle}z`);
  const property = fc.property(fc.array(text, { minLength: 1 }), (texts) => {
    const rows = texts.map((each) => `"${each.replaceAll('"', '""')}",x`);
    expect(read(['text,label', ...rows].join('\n'))).toEqual(texts.map((each) => [each, 'x']));
  });
  fc.assert(property, { seed: 1 });
});
