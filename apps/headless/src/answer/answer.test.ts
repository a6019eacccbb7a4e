import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { scratchFolders } from '../../../../tests/support/scratch.js';
import { readPicture } from '../io/pictures.js';
import { drawDetections } from './detections.js';
import { doubtsAbout } from './doubts.js';
import { drawMoments } from './picture.js';
import { formatMoments } from './text.js';

const scratch = scratchFolders();
const [green, amber] = [
  [74, 222, 155],
  [255, 192, 67],
];

function moment({ ambiguous = false, content = 'That one.', description = 'hat', box = [100, 200, 150, 100] } = {}) {
  const matches = [{ id: 'a', score: 0.9 }];
  return {
    conversation: {
      objects: [
        { id: 'a', description, box },
        { id: 2, box: [500, 200, 100, 100] },
      ],
      messages: [
        { role: 'user', content },
        { role: 'assistant', content: 'A later reply.' },
      ],
    },
    answer: { ambiguous, ambiguity: 0.8, referents: ambiguous ? [] : matches, candidates: ambiguous ? matches : [] },
  };
}

async function white(width, height, orientation = 1) {
  const path = join(scratch(), 'scene.jpg');
  await sharp({ create: { width, height, channels: 3, background: '#fff' } })
    .withMetadata({ orientation })
    .toFile(path);
  return path;
}

const pixel = async (png, left, top) => [
  ...(await sharp(png).extract({ left, top, width: 1, height: 1 }).raw().toBuffer()),
];

test('the text gives the message, the verdict and the objects', () => {
  expect(
    formatMoments([moment({ ambiguous: true })])
      .trim()
      .split(/\n\s*/),
  ).toEqual([
    'user       That one.',
    'Ambiguous (80%): it could mean 1 object',
    '90%  hat  id a  box 100, 200, 150, 100',
  ]);
});

test('an empty answer says what was seen in the picture', () => {
  const { conversation, answer } = moment();
  const empty = { conversation, answer: { ...answer, referents: [], objects: conversation.objects } };
  expect(formatMoments([empty])).toContain('Seen in the picture: hat, object 2');
});

test.each([
  [false, green],
  [true, amber],
])('only the chosen box is outlined and lit (ambiguous: %s)', async (ambiguous, colour) => {
  const png = await drawMoments([moment({ ambiguous })], await white(800, 500));
  expect(await pixel(png, 100, 250)).toEqual(colour);
  expect(await pixel(png, 175, 250)).toEqual([255, 255, 255]);
  expect(await pixel(png, 500, 250)).toEqual(await pixel(png, 790, 490));
  expect((await pixel(png, 790, 490))[0]).toBeLessThan(240);
});

test('a photo is turned upright, and a large one is scaled with its boxes', async () => {
  const png = await drawMoments([moment({ box: [1000, 200, 1500, 400] })], await white(800, 8192, 6));
  expect((await sharp(png).metadata()).width).toBe(4096);
  expect(await pixel(png, 500, 200)).toEqual(green);
});

test('any text and any box can be drawn', async () => {
  const image = await white(40, 10);
  const text = fc.string({
    unit: fc.oneof(
      fc.constantFrom('<b>', '&', '</svg>', '\0', '\ud800', '\uffff', ' ', '﷽'.repeat(30)),
      fc.string({ unit: 'binary' }),
    ),
  });
  const [place, side] = [fc.constantFrom(-1e9, -5, 0, 20.5, 1e9), fc.constantFrom(0, 0.1, 300, 1e12)];
  const cases = fc.record({ content: text, description: text, box: fc.tuple(place, place, side, side) });
  const property = fc.asyncProperty(cases, fc.constantFrom(image, undefined), async (input, scene) => {
    expect((await sharp(await drawMoments([moment(input)], scene)).metadata()).format).toBe('png');
  });
  await fc.assert(property, { seed: 3, numRuns: 25 });
});

test('markup in a label is drawn as text', async () => {
  const image = await white(800, 500);
  const draw = (label) => drawDetections(image, [{ label, score: 0.5, box: [300, 200, 150, 100] }]);
  const plain = await draw('a&b');
  for (const markup of ['a&amp;b', '<span>a&amp;b</span>']) expect((await draw(markup)).equals(plain)).toBe(false);
  expect((await draw('a&b')).equals(plain)).toBe(true);
});

test('a model sees white where a picture is transparent, as the drawing shows it', async () => {
  const path = join(scratch(), 'clear.png');
  await sharp({ create: { width: 2, height: 2, channels: 4, background: '#0000' } }).toFile(path);
  const seen = Buffer.from((await readPicture(path)).split(',')[1], 'base64');
  expect(await pixel(seen, 0, 0)).toEqual([255, 255, 255]);
});

test.each([
  [[], /"objects" is empty/],
  [[{ id: 1, name: 'hat' }], /No object has a "description"/],
  [[{ id: 1, description: 'hat', box: [0.1, 0.2, 0.5, 0.5] }], /at most one pixel/],
  [[{ id: 'a', description: 'hat', box: [700, 10, 790, 90] }], /outside the 800 × 500 picture: id a\./],
  [[{ id: 1, description: 'hat', box: [-10, 450, 100, 90] }, { id: 2 }], /^$/],
])('a likely slip in the objects is pointed out: %j', (objects, doubt) => {
  expect(doubtsAbout(objects, { width: 800, height: 500 }).join()).toMatch(doubt);
});

test('an image that is missing, broken or too large is named', async () => {
  const path = join(scratch(), 'scene.svg');
  await expect(drawMoments([moment()], path)).rejects.toThrow(`Cannot read the image ${path}: no such file.`);
  await expect(drawMoments([moment()], 'https://example.invalid/a.png')).rejects.toThrow(/not a URL/);
  writeFileSync(path, 'not a picture');
  await expect(drawMoments([moment()], path)).rejects.toThrow(/Cannot read the image .* not a PNG, JPEG/);
  writeFileSync(`${path}2.svg`, '<svg xmlns="http://www.w3.org/2000/svg" width="20000" height="20000"/>');
  await expect(drawMoments([moment()], `${path}2.svg`)).rejects.toThrow(/100 megapixels/);
});
