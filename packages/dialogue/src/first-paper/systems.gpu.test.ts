import { createRuntime } from '@deixis/runtime';
import { afterAll, afterEach, expect, test } from 'vitest';
import { checkCoreferenceStep } from '../fixtures/coreference-step.js';
import { tinyPicture, tinySimmc } from '../fixtures/simmc.js';
import { encodeJson, memoryFolder } from '../folder.js';
import { type EvaluationOptions, evaluate } from '../simmc/evaluate.js';
import { trainCoreference } from './coreference.js';
import { coreferenceRecipes } from './coreference-recipes.js';
import { trainDisambiguation } from './disambiguation.js';
import { disambiguationRecipes } from './disambiguation-recipes.js';
import { trainGenerative } from './generative.js';
import { generativeRecipes } from './generative-recipes.js';
import { loadSystem, type SystemSource } from './load.js';

const runtime = await createRuntime();
afterAll(() => runtime.destroy());
afterEach(() => expect(runtime.stats().liveBytes).toBe(0));

const data = tinySimmc(2);
const bert = { hidden_size: 16, num_attention_heads: 2, intermediate_size: 32, initializer_range: 0.2 };
const gpt2 = { model_type: 'gpt2', n_embd: 16, n_head: 2, n_inner: 32, n_positions: 64, initializer_range: 0.2 };
const still = { hidden_dropout_prob: 0, attention_probs_dropout_prob: 0, embd_pdrop: 0, attn_pdrop: 0, resid_pdrop: 0 };
const quick = (steps: number, lr = 0.005) =>
  ({
    encoder: null,
    layers: 1,
    steps,
    validateEvery: steps,
    optimizer: { kind: 'adamw', lr, weightDecay: 0 },
  }) as const;

async function score(source: Omit<SystemSource, 'runtime'>, options: Partial<EvaluationOptions>) {
  const system = await loadSystem({ runtime, ...source });
  return evaluate({ task: 'coreference', split: 'dev', data, system, ...options })
    .then(({ scores }) => scores)
    .finally(() => system.dispose());
}

test.each(['tiny', 'language-only'] as const)("a step of the %s coreference model is PyTorch's", async (name) => {
  await checkCoreferenceStep(runtime, name);
});

test.each([
  ['BERT', 'tod-bert', { ...bert, model_type: 'bert' }],
  ['LXMERT', 'tod-bert', { ...bert, model_type: 'lxmert', r_layers: 0, x_layers: 1, visual_feat_dim: 8 }],
  ['GPT-2', 'tod-bert', gpt2],
  ['the official baseline', 'official', gpt2],
] as const)('disambiguation on %s learns, and scores the same once loaded', async (_, format, config) => {
  const out = memoryFolder();
  const recipe = { ...disambiguationRecipes.small, ...quick(12), format, config: { ...config, ...still } };
  expect((await trainDisambiguation({ runtime, data, out, recipe })).validation.accuracy).toBe(1);
  expect(await score({ model: out }, { task: 'disambiguation' })).toMatchObject({ accuracy: 1, forbiddenInputs: [] });
  await expect(score({ model: out }, {})).rejects.toThrow('does disambiguation, not coreference');
});

test('the coreference model learns, and has forbidden inputs only when they are named', async () => {
  const { small } = coreferenceRecipes;
  const inputs = { ...small.inputs, globalTokens: true };
  const recipe = {
    ...small,
    ...quick(20),
    holdOut: null,
    inputs,
    config: { ...small.config, ...bert, visual_feat_dim: 8 },
  };
  const out = memoryFolder();
  const { validation } = await trainCoreference({ runtime, data, out, recipe });
  expect(validation.f1).toBeGreaterThan(0.6);
  await expect(score({ model: out }, {})).rejects.toThrow('--allow catalogue,prefabs');
  await expect(score({ model: out }, { descriptions: 'catalogue' })).rejects.toThrow('--allow prefabs');
  const scores = await score({ model: out }, { allow: ['catalogue', 'prefabs'] });
  expect(scores).toMatchObject({
    f1: validation.f1,
    descriptions: 'catalogue',
    forbiddenInputs: ['catalogue', 'prefabs'],
  });
  // The last turn's jacket is in the other scene.
  expect(scores.recall).toBeLessThanOrEqual(3 / 4);

  const bare = memoryFolder(new Map([['model.safetensors', await out.read('model.safetensors')]]));
  await expect(score({ model: bare }, {})).rejects.toThrow('name its recipe');
  const foreign = await score({ model: bare, recipe, encoder: out }, { allow: ['catalogue', 'prefabs'] });
  expect(foreign.turns).toBe(8);

  const config = JSON.parse(new TextDecoder().decode(await out.read('config.json')));
  await out.write('config.json', encodeJson({ ...config, deixis: { ...config.deixis, version: 2 } }));
  await expect(score({ model: out }, {})).rejects.toThrow('reads version 1, not 2');
});

test("the coreference model trains on a detector's classes and features, and refuses another's", async () => {
  const bias = [runtime.parameter([1]), runtime.parameter([2])];
  let looks = 0;
  const detectorWith = (tensor) => () => ({
    runtime,
    featureSize: 8,
    model: { parameters: new Map([['bias', tensor]]) },
    describe: async (_, boxes) => {
      looks++;
      return boxes.map(([x]) => ({ label: 'red_hat', score: 1, features: new Float32Array(8).fill(x / 100) }));
    },
  });
  const [detector, other] = bias.map(detectorWith);
  const { small, paper } = coreferenceRecipes;
  const recipe = { ...small, ...quick(1), holdOut: null, inputs: paper.inputs, config: { ...small.config, ...bert } };
  const [data, out] = [tinySimmc(2), memoryFolder()];
  await data.write('images/front.png', tinyPicture);
  const run = () => trainCoreference({ runtime, data, out, recipe, detector });
  await expect(run()).rejects.toThrow('lacks the pictures of 1 of its 2 scenes');

  await data.write('images/back.png', tinyPicture);
  const { validation } = await run();
  const scores = await score({ model: out }, { data, detector, cache: out });
  expect(scores).toMatchObject({ f1: validation.f1, descriptions: 'detector', forbiddenInputs: [] });
  expect(looks).toBe(2);
  await expect(score({ model: out }, { data, detector: other })).rejects.toThrow("another detector's features");
  for (const tensor of bias) tensor.dispose();
});

test('the generative baseline learns to write the objects', async () => {
  const out = memoryFolder();
  const recipe = { ...generativeRecipes.small, ...quick(36, 0.03), holdOut: null, config: { ...gpt2, ...still } };
  const { validation } = await trainGenerative({ runtime, data, out, recipe });
  expect(validation.f1).toBeGreaterThan(0.5);
  expect(await score({ model: out }, {})).toMatchObject({ f1: validation.f1, forbiddenInputs: [] });
});
