import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GRID, nameColours } from './colours.js';
import { findObjects } from './find.js';
import { joinWindows, windowsOf } from './windows.js';

const things = [
  { box: [300, 0, 50, 50], colour: 'red', words: 'mug mugs item', score: 0.4 },
  { box: [302, 0, 50, 50], colour: 'red', words: 'mug mugs', score: 0.3 },
  { box: [100, 0, 50.4, 50], colour: 'green', words: 'mug mugs item', score: 0.2 },
  { box: [101, 0, 50, 50], colour: 'green', words: 'cup', score: 0.1 },
  { box: [90, 0, 270, 60], colour: 'white', words: 'mug mugs', score: 0.2 },
  { box: [400, 0, 50, 50], colour: 'black', words: 'mug mugs', score: 0.05 },
  { box: [0, 0, 500, 200], colour: 'brown', words: 'table', score: 0.1 },
];
const eyes = {
  ask: async (queries) =>
    queries.map((query) => ({
      boxes: things.map(({ box }) => box),
      scores: things.map(({ words, score }) => (words.split(' ').includes(query.slice('the '.length)) ? score : 0.001)),
    })),
  colours: async (boxes) => boxes.map((box) => things.find((thing) => thing.box === box).colour),
};
const find = (...types) =>
  findObjects(
    types.map((type) => ({ type, attributes: '', position: '' })),
    eyes,
  );

test('finds each object once and no group of them, describes it, and numbers from the left', async () => {
  const references = ['mug', 'mugs', 'item', 'table', 'giraffe'];
  expect(await find(...references)).toEqual([
    { id: 1, description: 'brown table', box: [0, 0, 500, 200] },
    { id: 2, description: 'green mug', box: [100, 0, 50, 50] },
    { id: 3, description: 'red mug', box: [300, 0, 50, 50] },
  ]);
});

test('a noun that scores high on everything leaves a weaker noun its best box', async () => {
  expect((await find('mug', 'cup')).map(({ description }) => description)).toContain('green cup');
});

test('with no noun, it looks for any item', async () => {
  expect((await find('one')).map(({ description }) => description)).toEqual(['green item', 'red item']);
});

const painted = (colourAt) =>
  Array.from({ length: GRID ** 2 }, (_, at) => colourAt(at % GRID, Math.floor(at / GRID))).flat();

test.each(
  Object.entries({
    black: [0, 0, 0],
    white: [255, 250, 240],
    grey: [112, 118, 122],
    brown: [139, 69, 19],
    red: [220, 20, 60],
    orange: [255, 140, 0],
    yellow: [255, 215, 0],
    green: [107, 142, 35],
    blue: [0, 0, 128],
    purple: [102, 51, 153],
    pink: [255, 182, 193],
  }),
)('names %s', (name, rgb) => {
  expect(nameColours(painted(() => rgb))).toBe(name);
});

test('stripes have two colours, and the background does not count', () => {
  expect(nameColours(painted((x) => (x % 2 ? [255, 255, 255] : [0, 0, 0])))).toMatch(
    /^(black and white|white and black)$/,
  );
  const isPole = (x, y) => x >= 7 && x <= 8 && y > 0 && y < GRID - 1;
  expect(nameColours(painted((x, y) => (isPole(x, y) ? [200, 0, 0] : [255, 255, 255])))).toBe('red');
});

test("a picture's parts overlap, and reach from one end of it to the other", () => {
  const side = fc.integer({ min: 1, max: 20_000 });
  const covers = (width, height) => {
    const [whole, ...parts] = windowsOf({ width, height });
    const axis = width >= height ? 0 : 1;
    let reached = 1;
    for (const part of parts) {
      expect(part[axis]).toBeLessThan(reached);
      reached = part[axis] + part[axis + 2];
    }
    expect([whole, reached]).toEqual([[0, 0, width, height], parts.length ? whole[axis + 2] : 1]);
  };
  fc.assert(fc.property(side, side, covers), { seed: 1 });
});

test("a box at a part's cut is dropped, and the others move into the picture", () => {
  const boxes = [0, 100, 1020].map((x) => [x, 0, 100, 1000]);
  const [none, three] = [
    { boxes: [], scores: [] },
    { boxes, scores: [1, 2, 3] },
  ];
  const joined = joinWindows(windowsOf({ width: 2000, height: 1000 }), [none, three, three]);
  expect([joined.boxes.map(([x]) => x), joined.scores]).toEqual([
    [0, 100, 980, 1900],
    [1, 2, 2, 3],
  ]);
});
