import {
  grounderFinder,
  groundingRecipes,
  groundingScores,
  groundTurns,
  loadGrounder,
  memoryFolder,
  shapeTurns,
  trainGrounder,
} from '@deixis/dialogue';
import { Mdetr, padBatch, preprocess, Uninext, uploadPixels, Weights } from '@deixis/models';
import { createRuntime } from '@deixis/runtime';
import { afterAll, expect, test } from 'vitest';
import { shapeScene } from '../../packages/dialogue/src/detector/shapes.js';

const runtime = await createRuntime({ limits: 'default' });
afterAll(() => runtime.destroy());

// With 256 tokens, UNINEXT's fusion scores pass the largest default binding, as its feed-forward layers always do.
test.each([
  ['MDETR', Mdetr, 100],
  ['UNINEXT', Uninext, 900],
])('the published %s runs at 800×1333 with 256 tokens', async (name, Class, queries) => {
  const model = new Class(Weights.random(runtime, { seed: 1 }), {});
  const scene = shapeScene(1, { width: 1333, height: 800, objects: [20, 20], sides: [20, 500] });
  const ids = Array.from({ length: 256 }, (_, at) => 1000 + 37 * at);
  const before = runtime.stats().dispatches;
  const [boxes, scores] = await runtime.scope(() => {
    const { pixelValues } = preprocess(uploadPixels(runtime, scene), model.preprocessing);
    expect(pixelValues.shape).toEqual([1, 800, 1333, 3]);
    const outputs = model.forward({ pixelValues, ...padBatch(runtime, [{ ids, typeIds: [] }], 0) });
    return Promise.all([outputs.boxes.read(), outputs.scores.read()]);
  });
  const { dispatches, allocatedBytes } = runtime.stats();
  const size = [...model.parameters.values()].reduce((total, tensor) => total + tensor.size, 0);
  console.log(`${name}: ${size} values, ${dispatches - before} dispatches, ${Math.round(allocatedBytes / 1e6)} MB`);
  model.dispose();
  runtime.trim();

  expect([boxes.length, scores.length]).toEqual([4 * queries, queries]);
  expect([...boxes, ...scores].every((value) => value > 0 && value <= 1)).toBe(true);
  expect(new Set(boxes).size).toBeGreaterThan(queries);
});

// Boxes around every object, whatever the text, would score an AP of about 0.5.
test.each(['mdetr-shapes', 'uninext-shapes'])('%s learns to ground in scenes that it has not seen', async (name) => {
  const out = memoryFolder();
  await trainGrounder({ runtime, out, recipe: groundingRecipes[name] });
  const grounder = await loadGrounder(runtime, out);
  const outcomes = await groundTurns(shapeTurns('test', 2000), grounderFinder(grounder));
  grounder.model.dispose();
  expect(groundingScores(outcomes).ap).toBeGreaterThan(0.75);
});
