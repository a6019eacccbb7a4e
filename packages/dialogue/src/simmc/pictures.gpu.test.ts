import { createRuntime } from '@deixis/runtime';
import { afterAll, expect, test, vi } from 'vitest';
import { tinyPicture as png, tinySimmc } from '../fixtures/simmc.js';
import { memoryFolder } from '../folder.js';
import { seeScenes } from './pictures.js';

const runtime = await createRuntime();
afterAll(() => runtime.destroy());

const objects = [{ id: 4, box: [0, 0, 2, 1] }, { id: 6 }, { id: 8, box: [1, 1, 2, 0] }];
const corrupt = 'cloth_store_1416238_woman_4_8';
const scenes = new Map(['m_front', 'unpictured', `m_${corrupt}`].map((name) => [name, { objects }]));

function fakeDetector(bias: number) {
  const describe = vi.fn(async (_, boxes) =>
    boxes.map((box) => ({ label: 'red_hat', score: box[3], features: Float32Array.of(bias, box[2]) })),
  );
  return { runtime, describe, featureSize: 2, model: { parameters: new Map([['bias', runtime.parameter([bias])]]) } };
}

test("finds m_X's picture as X, passes over missing and corrupt ones, and extracts features once", async () => {
  const [data, cache] = [tinySimmc(), memoryFolder()];
  const see = (detector) => seeScenes(scenes, { data, cache, detector: () => detector }, { features: true });
  const detector = fakeDetector(1);
  await expect(see(detector)).rejects.toThrow('has no picture of these scenes');

  await data.write('images/front.png', png);
  await data.write(`images/${corrupt}.png`, png.slice(0, 30));
  const seen = await see(detector);
  const hat = { label: 'red_hat', score: 1, features: Float32Array.of(1, 2) };
  expect(seen).toEqual(new Map([['m_front', { size: [3, 2], objects: new Map([[4, hat]]) }]]));
  expect(await see(detector)).toEqual(seen);
  const classes = await seeScenes(scenes, { data, cache, detector: () => detector });
  expect(classes.get('m_front').objects.get(4)).toEqual({ label: 'red_hat', score: 1 });
  expect(detector.describe).toHaveBeenCalledTimes(1);
  expect((await see(fakeDetector(5))).get('m_front').objects.get(4).features[0]).toBe(5);

  await data.write('images/unpictured.png', png.slice(0, 30));
  await expect(see(detector)).rejects.toThrow('The picture of scene unpictured');
});
