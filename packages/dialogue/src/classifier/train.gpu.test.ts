import { memoryFiles, pipeline } from '@deixis/models';
import { createRuntime } from '@deixis/runtime';
import { afterAll, afterEach, expect, test } from 'vitest';
import { memoryFolder } from '../folder.js';
import { classifierRecipes } from './recipes.js';
import { trainClassifier } from './train.js';

const runtime = await createRuntime();
afterAll(() => runtime.destroy());
afterEach(() => expect(runtime.stats().liveBytes).toBe(0));

const rows = ['hat', 'coat', 'rug', 'lamp'].flatMap((thing) => [`a warm ${thing},good`, `a torn ${thing},bad`]);
const data = { name: 'reviews.csv', text: ['text,label', ...rows].join('\n') };
const recipe = {
  ...classifierRecipes.small,
  encoder: null,
  layers: 1,
  config: {
    model_type: 'bert',
    hidden_size: 16,
    num_attention_heads: 2,
    intermediate_size: 32,
    initializer_range: 0.2,
    hidden_dropout_prob: 0,
    attention_probs_dropout_prob: 0,
  },
  steps: 12,
  validateEvery: 12,
  optimizer: { kind: 'adamw', lr: 0.02, weightDecay: 0 },
} as const;

test('a classifier learns its labels, and opens in the pipeline', async () => {
  const files = new Map<string, Uint8Array>();
  const { validation } = await trainClassifier({ runtime, data, recipe, out: memoryFolder(files) });
  expect(validation.accuracy).toBe(1);
  const classify = await pipeline('text-classification', memoryFiles(Object.fromEntries(files)), { runtime });
  const answers = await classify(['a torn hat', 'a warm hat']).finally(() => classify.dispose());
  expect(answers.map(([best]) => best.label)).toEqual(['bad', 'good']);
});

test.each([
  [{ data: { ...data, text: 'text,label\nwarm,good' } }, 'from 2 to 10000 different labels, and reviews.csv has 1'],
  [{ data: { ...data, text: 'text,label\nwarm,good\ntorn,bad' } }, 'too few texts of each label'],
  [{ validation: { name: 'more.csv', text: 'text,label\nhat,fair' } }, 'more.csv, line 2: reviews.csv has no label'],
  [{ recipe: { ...recipe, maxLength: 4 } }, /reviews.csv, line \d: .* truncate=true/],
])('refuses faulty input %#, and writes nothing', async (fault, message) => {
  const files = new Map<string, Uint8Array>();
  await expect(trainClassifier({ runtime, data, recipe, out: memoryFolder(files), ...fault })).rejects.toThrow(message);
  expect(files.size).toBe(0);
});
