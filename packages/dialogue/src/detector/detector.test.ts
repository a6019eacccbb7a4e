import { clipBox } from '@deixis/models';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tinySimmc } from '../fixtures/simmc.js';
import { encodeJson, memoryFolder } from '../folder.js';
import { Random } from '../random.js';
import { classOf, describeLabel, splitLabel } from './labels.js';
import { readPictures } from './pictures.js';
import { shapeScene } from './shapes.js';
import { collage } from './training/collage.js';
import { cut } from './training/scenes.js';

const seeded = { seed: 4, numRuns: 30 };
const pixelAt = ({ width, data }, x, y) => [...data.subarray(4 * (y * width + x), 4 * (y * width + x) + 3)];
const centreOf = (scene, [x, y, width, height]) =>
  pixelAt(scene, Math.floor(x + width / 2), Math.floor(y + height / 2));

test("a prefab's class keeps each colour's last word, in order", () => {
  expect(classOf({ color: 'light blue, white', type: 'jeans', assetType: 'trousers_display' })).toBe(
    'blue_white_trousers_display',
  );
  expect(classOf({ color: 'wooden', type: 'EndTable' })).toBe('wooden_EndTable');
});

test.each([
  ['red_white_jacket_hanging', ['red', 'white'], 'red and white jacket'],
  ['golden_tshirt_folded', ['golden'], 'folded golden tshirt'],
  ['wooden_CoffeeTable', ['wooden'], 'wooden coffee table'],
  ['orange', [], 'orange'],
  ['chipped mug', [], 'chipped mug'],
])('the label %s is put into words', (label, colours, description) => {
  expect([splitLabel(label).colours, describeLabel(label)]).toEqual([colours, description]);
});

test('a window, mirrored or not, keeps its boxes on their objects', () => {
  const property = fc.property(fc.nat(), fc.nat(20), fc.nat(20), fc.boolean(), (seed, x, y, mirror) => {
    const shapes = shapeScene(seed, { types: ['square'], objects: [3, 3] });
    const objects = shapes.objects.map(({ box }) => ({ box, label: String(centreOf(shapes, box)) }));
    const window = cut({ ...shapes, objects }, [x, y, 44, 40], mirror);
    for (const { box, label } of window.objects) {
      expect(String(pixelAt(window, box[0], box[1]))).toBe(label);
      expect(String(pixelAt(window, box[0] + box[2] - 1, box[1] + box[3] - 1))).toBe(label);
    }
  });
  fc.assert(property, seeded);
});

test('a collage shows a crop of any size inside its box', () => {
  const side = fc.integer({ min: 1, max: 200 });
  const property = fc.property(fc.nat(), side, side, (seed, width, height) => {
    const data = new Uint8Array(4 * width * height).map((_, at) => (at % 4 === 1 ? 200 : 0));
    const scene = collage([{ width, height, data, objects: [{ label: 'green' }] }], 48, 0.5, new Random(seed));
    const [{ box, label }] = scene.objects;
    expect([label, clipBox(box, scene)]).toEqual(['green', box]);
    expect(centreOf(scene, box)).toEqual([0, expect.toSatisfy((green) => green >= 150), 0]);
  });
  fc.assert(property, seeded);
});

test("SIMMC's scenes are read with their classes, and those with no image are counted", async () => {
  const data = tinySimmc();
  await expect(readPictures(undefined, data, 'train')).rejects.toThrow(/tiny has no image of a scene in train/);
  await data.write('simmc2_scene_images_dstc10_public_part2/front.png', new Uint8Array(9));
  const { pictures, ...set } = await readPictures({ signal: new AbortController().signal }, data, 'train');
  expect(set).toEqual({ kind: 'scenes', missing: 1 });
  expect(pictures).toMatchObject([
    { source: 'front', labels: ['red_white_jacket_hanging', 'blue_tshirt_folded', 'black_jacket_hanging'] },
  ]);
  await expect(pictures[0].read()).rejects.toThrow(/front\.png: .*not a PNG/);
});

test('a folder of crops is read by its index', async () => {
  const folder = (index) => memoryFolder(new Map([['index.json', encodeJson(index)]]), 'crops');
  const data = folder([
    { file: 'a.png', class: 'red_hat' },
    { file: 'b.png', class: 'mug', image: 'shelf', split: 'test' },
  ]);
  expect((await readPictures(undefined, data, 'train')).pictures).toMatchObject([{ source: 'a.png' }]);
  const [crop] = (await readPictures(undefined, data, 'devtest')).pictures;
  expect(crop).toMatchObject({ source: 'shelf', labels: ['mug'] });
  await expect(crop.read()).rejects.toThrow('b.png of crops is missing');
  await expect(readPictures(undefined, data, 'dev')).rejects.toThrow(/no crop in the split "dev"/);
  await expect(readPictures(undefined, folder([{ file: 'a.png' }]), 'train')).rejects.toThrow('[0].class: is missing');
});
