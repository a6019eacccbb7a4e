import { add, cat, readSafetensors, replay, sum, tanh, valueAndGrad } from '@deixis/runtime';
import { describe, expect, test, vi } from 'vitest';
import { expectClose } from '../../test/compare.js';
import { testRuntime } from '../../test/runtime.js';
import { fixture, parse, withConfig } from '../../test/support.js';
import { iou } from '../images/geometry.js';
import { loadImage } from '../images/image.js';
import { preprocess } from '../images/preprocess.js';
import { readPreprocessing } from '../images/preprocessor-config.js';
import { MultiheadAttention } from '../layers/detr.js';
import { loadModel } from '../load-model.js';
import { memoryFiles } from '../sources/files.js';
import { Weights } from '../weights/weights.js';
import { defaultTask, pipeline } from './pipeline.js';

// One runtime compiles each shader once. Everything here is disposed, so that bytes can be counted on it.
const runtime = await testRuntime();
const [resnet, detr, owlvit] = await Promise.all(['resnet', 'detr', 'owlvit'].map((name) => fixture(`vision/${name}`)));
const picture = detr['picture.png'];
const grey = { width: 53, height: 38, data: new Uint8Array(53 * 38).fill(90) };

async function withPipeline(contents, use) {
  const before = runtime.stats().liveBytes;
  const files = memoryFiles(contents);
  const run = await pipeline(await defaultTask(files), files, { runtime });
  await use(run);
  run.dispose();
  expect(runtime.stats().liveBytes).toBe(before);
}

function expectDetections(actual, expected) {
  const column = (rows, name) => rows.flatMap((row) => row[name] ?? 0);
  expect(column(actual, 'label')).toEqual(column(expected, 'label'));
  for (const name of ['score', 'box']) expectClose(column(actual, name), column(expected, name), name);
}

test('image-classification matches transformers from the file onward', () =>
  withPipeline(resnet, async (classify) => {
    const expected = parse(resnet['expected.json']);
    expectDetections(await classify(picture), expected);
    const [other, again] = await classify([grey, picture], { topK: 1 });
    expectDetections(again, expected.slice(0, 1));
    expect(other).not.toEqual(again);
    await expect(classify([picture, new Uint8Array()])).rejects.toThrow(/^Image 2 of 2: .* empty/);
  }));

describe('DETR', () => {
  const expected = parse(detr['expected.json']);

  test('matches transformers from the file onward, with one readback', () =>
    withPipeline(detr, async (detect) => {
      expectDetections(await detect(picture, { threshold: 0 }), expected);
      const read = vi.spyOn(runtime.queue, 'read');
      const threshold = (expected[2].score + expected[3].score) / 2;
      const [, replayed] = await Promise.all([detect(grey), detect(picture, { threshold })]);
      expect(read).toHaveBeenCalledTimes(2);
      read.mockRestore();
      expectDetections(replayed, expected.slice(0, 3));
      await expect(detect(picture, { threshold: 50 })).rejects.toThrow(/threshold must be a number from 0 to 1/);
      await expect(detect(picture, { signal: AbortSignal.abort(new Error('Stop.')) })).rejects.toThrow('Stop.');
    }));

  test("loads under transformers 5's names", () =>
    withPipeline({ ...detr, 'model.safetensors': detr['new-names.safetensors'] }, async (detect) => {
      expect(detect.model.unmatched).toEqual([]);
      expectDetections(await detect(picture, { threshold: 0, topK: 2 }), expected.slice(0, 2));
    }));

  test('matches on a padded batch, in outputs and gradients', async () => {
    const model = await loadModel(runtime, memoryFiles(detr));
    const { tensors } = await readSafetensors(runtime, detr['expected.safetensors']);
    const inputs = {
      pixelValues: tensors.get('pixelValues'),
      sizes: [
        { width: 36, height: 20 },
        { width: 22, height: 13 },
      ],
    };
    const watched = new Map([...model.parameters].filter(([name]) => tensors.has(name)));
    const reads = runtime.scope(() => {
      const { logits, predBoxes } = model.forward(inputs);
      const { gradients } = valueAndGrad(watched, () => {
        const outputs = model.forward(inputs);
        return add(sum(tanh(outputs.logits)), sum(outputs.predBoxes));
      });
      return [...Object.entries({ logits, predBoxes }), ...gradients].map(([name, tensor]) => [name, tensor.read()]);
    });
    expect(reads).toHaveLength(5);
    for (const [name, values] of reads) expectClose(await values, await tensors.get(name).read(), name);
    for (const owner of [model, ...tensors.values()]) owner.dispose();
  });

  test('refuses what it cannot run', async () => {
    const load = (task, changes) => pipeline(task, memoryFiles(withConfig(detr, changes)), { runtime });
    await expect(load('object-detection', { position_embedding_type: 'learned' })).rejects.toThrow(/must be "sine"/);
    await expect(load('object-detection', { backbone_config: null, backbone: 'resnet50d' })).rejects.toThrow(
      /plain ResNet/,
    );
    await expect(load('feature-extraction', {})).rejects.toThrow(/It serves for object-detection/);
  });
});

test('packed attention weights, read in place, give what separate ones give', async () => {
  const config = { hiddenSize: 64, heads: 8, attentionDropout: 0 };
  const weights = Weights.random(runtime, { std: 0.2 });
  const parts = (kind, shape) => ['q', 'k', 'v'].map((name) => weights.get(`${name}_proj.${kind}`, shape));
  weights.parameters.set('in_proj_weight', cat(parts('weight', [64, 64])).keep());
  weights.parameters.set('in_proj_bias', cat(parts('bias', [64])).keep());
  const [x, y] = ['x', 'y'].map((name) => weights.get(name, [1, 5, 64]));
  const [separate, packed] = [false, true].map((packed) => new MultiheadAttention(weights, { ...config, packed }));
  const replayed = replay(runtime, (query, memory) => packed.forward(query, memory, memory));
  for (const [a, b] of [
    [x, y],
    [y, x],
  ]) {
    const [actual, expected] = runtime.scope(() => [replayed(a, b).read(), separate.forward(a, b, b).read()]);
    expectClose(await actual, await expected);
  }
  replayed.dispose();
  weights.dispose();
});

describe('OWL-ViT', () => {
  const { encodings, queries, inputIds, logits, predBoxes, detections } = parse(owlvit['expected.json']);

  test('matches transformers in token ids and outputs', () =>
    withPipeline(owlvit, async ({ model, tokenizer }) => {
      for (const { text, ids } of encodings) expect(tokenizer.encode(text).ids, text).toEqual(ids);
      const [loaded, settings] = [await loadImage(runtime, picture), await readPreprocessing(memoryFiles(owlvit))];
      const reads = runtime.scope(() => {
        const { pixelValues } = preprocess(loaded, settings);
        const outputs = model.forward({ pixelValues, inputIds: runtime.tensor(Int32Array.from(inputIds), [3, 16]) });
        return [outputs.logits.read(), outputs.predBoxes.read()];
      });
      loaded.dispose();
      expectClose(await reads[0], logits);
      expectClose(await reads[1], predBoxes);
    }));

  test('grounds from the file onward, and suppresses within each query', () =>
    withPipeline(owlvit, async (find) => {
      const all = await find(picture, queries, { threshold: 0, iouThreshold: 1 });
      // transformers keeps only each box's best query.
      expectDetections(
        all.filter(({ box }, index) => all.findIndex((row) => String(row.box) === String(box)) === index),
        detections,
      );
      const kept = await find(picture, queries, { threshold: 0, iouThreshold: 0.1 });
      const covered = (row) =>
        kept.some(({ query, score, box }) => query === row.query && score > row.score && iou(box, row.box) > 0.1);
      expect(kept).toEqual(all.filter((row) => !covered(row)));
      expect(kept.length).toBeLessThan(all.length);
    }));

  test('answers any number of queries from one encoding', () =>
    withPipeline(owlvit, async (find) => {
      const seen = await find.encode(picture);
      const other = await find.encode(grey);
      for (const query of queries)
        expect(await find(seen, query, { threshold: 0 })).toEqual(await find(picture, [query], { threshold: 0 }));
      expect(await find(seen, [])).toEqual([]);
      await expect(find(seen, ['hat', ' '])).rejects.toThrow(/^Query 2 of 2: The text has no words/);
      await expect(find(seen, 'a hat '.repeat(9))).rejects.toThrow(/at most 16 fit/);
      expect(await find(seen, 'a hat '.repeat(9), { truncation: true, threshold: 0, topK: 1 })).toHaveLength(1);
      for (const encoded of [seen, other]) encoded.dispose();
      await expect(find(seen, 'hat')).rejects.toThrow(/has been disposed/);
    }));
});
