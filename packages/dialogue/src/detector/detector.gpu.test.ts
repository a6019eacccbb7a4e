import { createRuntime } from '@deixis/runtime';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { shapePictures } from '../fixtures/shape-pictures.js';
import { encodeJson, memoryFolder } from '../folder.js';
import { evaluateDetector } from './evaluate.js';
import { loadDetector } from './files.js';
import { seeObjects } from './see.js';
import { detectorRecipes } from './training/recipes.js';
import { trainDetector } from './training/train.js';

const runtime = await createRuntime({ limits: 'default' });
afterAll(() => runtime.destroy());

const shapes = { types: ['square', 'triangle'], colours: ['red', 'blue'] };
const unseen = shapePictures(1000, 6, shapes);
const scene = await unseen.pictures[0].read();
const [{ box, label }] = scene.objects;
const description = label.replace('_', ' ');
const out = memoryFolder();
let detector;

beforeAll(async () => {
  await trainDetector({ runtime, out, recipe: detectorRecipes.quick, pictures: shapePictures(0, 30, shapes) });
  detector = await loadDetector({ runtime, model: out });
}, 120_000);

test('a trained detector labels and finds the objects of new scenes', async () => {
  const { accuracy, finding } = await evaluateDetector(detector, unseen);
  expect(accuracy).toBe(1);
  expect(finding.ap).toBeGreaterThan(0.5);
});

test('only boxes that show something and lack a description get one', async () => {
  const untouched = [
    { id: 1, box, description: 'mug' },
    { id: 2 },
    { id: 3, box: [box[0], box[1], 0, 2] },
    { id: 4, box: [1e300, -70, 10, 10] },
  ];
  const seen = await seeObjects(detector, scene, [...untouched, { id: 5, box, description: ' ' }]);
  expect(seen).toEqual([...untouched, { id: 5, box, description }]);
});

test('a box over the edge is its part inside the picture', async () => {
  const boxes = [
    [-1e9, 30, 1e9 + 20, 1e9],
    [0, 30, 20, 34],
  ];
  const [over, inside] = await detector.describe(scene, boxes, { features: true });
  expect(over).toEqual(inside);
  expect(inside.features).toHaveLength(detector.featureSize);
});

test('more boxes than one pass takes keep their order, and leave nothing allocated', async () => {
  const { liveBytes } = runtime.stats();
  const objects = Array.from({ length: 150 }, (_, at) => scene.objects[at % scene.objects.length]);
  const described = await detector.describe(
    scene,
    objects.map((object) => object.box),
  );
  expect(described.map((result) => result.label)).toEqual(objects.map((object) => object.label));
  expect(runtime.stats().liveBytes).toBeLessThanOrEqual(liveBytes);
  await expect(detector.describe(scene, Array(2001).fill(box))).rejects.toThrow('2001 boxes pass the limit of 2000');
  await expect(detector.describe(scene, [box, [0, 0, Number.NaN, 1]])).rejects.toThrow('boxes[1] must be');
  expect(await detector.describe(scene, [])).toEqual([]);
});

test('going from pixels to labelled boxes takes one readback', async () => {
  const buffer = runtime.device.createBuffer({ size: 4, usage: 1 });
  const mapAsync = vi.spyOn(Object.getPrototypeOf(buffer), 'mapAsync');
  const found = await detector.find(scene);
  expect(mapAsync).toHaveBeenCalledOnce();
  mapAsync.mockRestore();
  expect(found.length).toBeGreaterThan(0);
});

test('another kind of model, or a later version, is refused', async () => {
  const load = (config) =>
    loadDetector({ runtime, model: memoryFolder(new Map([['config.json', encodeJson(config)]])) });
  await expect(load({ model_type: 'detr' })).rejects.toThrow(/cannot describe boxes/);
  await expect(load({ ...detector.model.config, version: 2 })).rejects.toThrow(/version is 2, but must be 1/);
});

test('a box that the detector is unsure of is described by its colour alone', async () => {
  const sure = { label, description, score: 0.9 };
  const describe = async () => [sure, { label: 'pink_sofa', description: 'pink sofa', score: 0.3 }];
  const { liveBytes } = runtime.stats();
  const objects = [1, 2].map((id) => ({ id, box }));
  const seen = await seeObjects({ runtime, describe }, scene, objects);
  expect(seen.map((object) => object.description)).toEqual([description, label.split('_')[0]]);
  expect(runtime.stats().liveBytes).toBe(liveBytes);
});
