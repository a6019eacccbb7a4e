import { readFileSync } from 'node:fs';
import { groundingRecipes, memoryFolder, trainGrounder } from '@deixis/dialogue';
import { memoryFiles, pipeline } from '@deixis/models';
import { createRuntime } from '@deixis/runtime';
import sharp from 'sharp';
import { afterAll, expect, test } from 'vitest';
import { shapeScene } from '../../packages/dialogue/src/detector/shapes.js';
import { tinySimmc } from '../../packages/dialogue/src/fixtures/simmc.js';
import { formatLabel } from '../../packages/dialogue/src/references/labels.js';

const runtime = await createRuntime({ limits: 'default' });
afterAll(() => runtime.destroy());

const { data: pixels, width, height } = shapeScene(1, { width: 400, height: 240 });
const picture = await sharp(pixels, { raw: { width, height, channels: 4 } })
  .png()
  .toBuffer();
const [data, labels] = [tinySimmc(2), memoryFolder()];
await data.write('images/front.png', picture);
const label = { turn: 1, model: 'none', messages: [{ role: 'user', content: 'x' }] };
const references = [{ type: 'jacket', attributes: '', position: 'left' }];
const lines = [1, 2].map((dialogue) => formatLabel({ ...label, dialogue, references }));
for (const split of ['train', 'dev']) await labels.write(`${split}.jsonl`, new TextEncoder().encode(lines.join('')));

test.each(['mdetr', 'mdetr-end-to-end', 'uninext', 'uninext-end-to-end'])(
  "the recipe %s fine-tunes a tiny checkpoint on SIMMC's layout, and its folder grounds",
  async (name) => {
    const paper = groundingRecipes[name];
    const file = (path) =>
      readFileSync(
        new URL(`../../packages/models/test/fixtures/models/${paper.config.model_type}/${path}`, import.meta.url),
      );
    const recipe = {
      ...paper,
      ...{ steps: 2, accumulate: 2, batchSize: 2, average: paper.average && 0.5 },
      config: { ...JSON.parse(file('config.json')), shortest_edge: 48, longest_edge: 80 },
      augmentation: { ...paper.augmentation, shortestEdges: [40, 48] },
    };
    const [files, notes] = [new Map(), []];
    const options = {
      ...{ runtime, data, recipe, out: memoryFolder(files), note: (text) => notes.push(text) },
      checkpoint: memoryFiles({ 'model.safetensors': file('model.safetensors') }),
      tokenizer: memoryFiles({ 'vocab.txt': '[UNK]\n[PAD]\n[CLS]\n[SEP]\njacket\nleft\nright\nuser\n' }),
      labels: recipe.setUp === 'modular' ? labels : undefined,
    };
    await expect(trainGrounder({ ...options, checkpoint: undefined })).rejects.toThrow('--with checkpoint=');
    await expect(trainGrounder({ ...options, labels: options.labels ? undefined : labels })).rejects.toThrow('labels');
    expect(await trainGrounder(options)).toMatchObject({ steps: 2, bestStep: 2 });
    expect(notes.join()).toMatch(/does not use these tensors: .*(pooler|controller)/);

    const find = await pipeline('zero-shot-object-detection', memoryFiles(Object.fromEntries(files)), { runtime });
    const found = await find(picture, 'Jacket, left', { threshold: 0, iouThreshold: 1 });
    find.dispose();
    expect(found).toHaveLength(12);
    for (const { box } of found) expect(box[0] + box[2] <= width + 1e-6 && box[1] + box[3] <= height + 1e-6).toBe(true);
  },
);
