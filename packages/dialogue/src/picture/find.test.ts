import { expect, test } from 'vitest';
import { findObjects } from './find.js';

/** A grounder that knows which words fit each box, and is surer the more of them a query has. */
const things = [
  { box: [300, 0, 50, 50], words: 'red striped mug mugs object', score: 0.4 },
  { box: [302, 0, 50, 50], words: 'red mug mugs cup', score: 0.3 },
  { box: [100, 0, 50.4, 50], words: 'teal mug mugs object', score: 0.2 },
  { box: [200, 0, 50, 50], words: 'black mug mugs', score: 0.05 },
  { box: [0, 0, 90, 60], words: 'grey laptop object', score: 0.1 },
];
const ask = async (queries) =>
  queries.map((query) => ({
    boxes: things.map(({ box }) => box),
    scores: things.map(({ words, score }) => {
      const asked = query.split(' ');
      return asked.every((word) => words.split(' ').includes(word)) ? score * asked.length : 0.001;
    }),
  }));
const find = (...pairs) =>
  findObjects(
    pairs.map(([type, attributes = '']) => ({ type, attributes, position: '' })),
    ask,
  );

test('finds each object once, describes it, and numbers from the left', async () => {
  expect(await find(['mug', 'striped'], ['mugs', 'teal'], ['cup'], ['item'], ['laptop'], ['giraffe'])).toEqual([
    { id: 1, description: 'grey laptop', box: [0, 0, 90, 60] },
    { id: 2, description: 'teal mug', box: [100, 0, 50, 50] },
    { id: 3, description: 'striped red mug', box: [300, 0, 50, 50] },
  ]);
});

test('with no noun, it looks for any object', async () => {
  expect((await find(['item', 'teal'])).map(({ description }) => description)).toEqual(['teal object', 'red object']);
});
