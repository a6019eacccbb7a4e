import { createRuntime } from '@deixis/runtime';
import fc from 'fast-check';
import * as v from 'valibot';
import { afterAll, expect, test } from 'vitest';
import { memoryFolder } from '../../folder.js';
import { drexRecipes, formatLabel, loadDrex, trainDrex } from '../index.js';
import { referencesSchema } from '../reference.js';

const runtime = await createRuntime({ limits: 'default' });
afterAll(() => runtime.destroy());

const turns = ['mug', 'hat'].flatMap((type) =>
  ['red', 'blue', ''].map((attributes) => ({
    messages: [{ role: 'user', content: `Is the ${attributes} ${type} on sale?` }],
    references: [{ type, attributes, position: '' }],
  })),
);

test('a tiny DREx learns its labels, and reads a padded batch as it reads one turn', async () => {
  const lines = Array.from({ length: 36 }, (_, dialogue) =>
    formatLabel({ ...turns[dialogue % 6], dialogue, turn: 0, model: 'rule' }),
  );
  const data = memoryFolder(new Map([['train.jsonl', new TextEncoder().encode(lines.join(''))]]));
  const out = memoryFolder();
  const { quick } = drexRecipes;
  const recipe = { ...quick, steps: 40, heldOut: 0.1, config: { ...quick.config, n_layer: 1 } };
  expect((await trainDrex({ runtime, data, out, recipe })).validation).toEqual({ exact: 1, f1: 1 });

  const before = runtime.stats().liveBytes;
  const drex = await loadDrex({ runtime, model: out });
  expect(await drex.extract(turns.map(({ messages }) => messages))).toEqual(turns.map(({ references }) => references));
  const strange = fc.sample(fc.string({ unit: 'binary' }), { seed: 1, numRuns: 5 });
  const texts = [...strange, '', 'the hat | ; . '.repeat(200)];
  for (const references of await drex.extract(texts.map((content) => [{ role: 'user', content }])))
    expect(v.parse(referencesSchema, references)).toEqual(references);
  drex.dispose();
  expect(runtime.stats().liveBytes).toBeLessThanOrEqual(before);
}, 120_000);
