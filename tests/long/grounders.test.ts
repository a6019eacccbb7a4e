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
import { add, createRuntime, valueAndGradAsync } from '@deixis/runtime';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { shapeScene } from '../../packages/dialogue/src/detector/shapes.js';

const runtime = await createRuntime({ limits: 'default' });
afterAll(() => runtime.destroy());

// With 256 tokens, UNINEXT's fusion scores pass the largest default binding, as its feed-forward layers always do.
describe.each([
  ['MDETR', Mdetr, 100],
  ['UNINEXT', Uninext, 900],
])('the published %s, at 800×1333 with 256 tokens,', (_, Class, queries) => {
  const scene = shapeScene(1, { width: 1333, height: 800, objects: [20, 20], sides: [20, 500] });
  const ids = Array.from({ length: 256 }, (_, at) => 1000 + 37 * at);
  let model;
  beforeAll(() => {
    model = new Class(Weights.random(runtime, { seed: 1 }), {});
    return () => {
      model.dispose();
      runtime.trim();
    };
  });

  function inputs() {
    const { pixelValues } = preprocess(uploadPixels(runtime, scene), model.preprocessing);
    expect(pixelValues.shape).toEqual([1, 800, 1333, 3]);
    return { pixelValues, ...padBatch(runtime, [{ ids, typeIds: [] }], 0) };
  }

  test('infers', async () => {
    const [boxes, scores] = await runtime.scope(() => {
      const outputs = model.forward(inputs());
      return Promise.all([outputs.boxes.read(), outputs.scores.read()]);
    });
    expect([boxes.length, scores.length]).toEqual([4 * queries, queries]);
    expect([...boxes, ...scores].every((value) => value > 0 && value <= 1)).toBe(true);
    const distinct = new Set(Array.from(scores, (_, at) => boxes.subarray(4 * at, 4 * at + 4).join()));
    expect(distinct.size).toBeGreaterThan(queries / 2);
  });

  test('gives gradients', async () => {
    const targets = [[{ box: [0.3, 0.5, 0.1, 0.3], tokens: [1, 2] }]];
    const { value, gradients } = await valueAndGradAsync(model.parameters, function* () {
      const terms = yield* model.losses(inputs(), targets, { training: true });
      return Object.values(terms).reduce((total, term) => add(total, term));
    });
    const deepest = [...gradients].filter(([name]) =>
      /(layer2|res3)\.0\.conv1\.weight|layer\.0\..*value\.weight/.test(name),
    );
    const read = await Promise.all(deepest.map(([, gradient]) => gradient.read()));
    console.log(`${Math.round(runtime.stats().allocatedBytes / 1e6)} MB`);
    for (const tensor of [value, ...gradients.values()]) tensor.dispose();
    expect(read).toHaveLength(2);
    for (const values of read) expect(values.every(Number.isFinite) && values.some((each) => each !== 0)).toBe(true);
  });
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
