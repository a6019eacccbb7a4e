import { BertModel, Weights } from '@deixis/models';
import { createRuntime, readSafetensors, writeSafetensors } from '@deixis/runtime';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { tinySimmc } from '../fixtures/simmc.js';
import { encodeJson, memoryFolder, type WritableFolder } from '../folder.js';
import { loadResolver } from '../resolver/files.js';
import { evaluate } from '../simmc/evaluate.js';
import { type Recipe, resolverRecipes } from './recipes.js';
import { trainResolver } from './train.js';

const runtime = await createRuntime();
afterAll(() => runtime.destroy());

const data = tinySimmc();
const { quick } = resolverRecipes;
const mixture = { ...quick.mixture, generated: 0 };
const recipe: Recipe = { ...quick, mixture, steps: 36, batchSize: 4, checkpointEvery: 10, validateEvery: 18 };
const out = memoryFolder();
const progress = [];
let result;

beforeAll(async () => {
  result = await trainResolver({ runtime, data, out, recipe, onProgress: (report) => progress.push(report) });
});

test('learns, reports each step, and frees what it made', () => {
  const upTo = (length: number) => Array.from({ length }, (_, at) => at + 1);
  expect(progress.map(({ step }) => step)).toEqual([...upTo(36), ...upTo(10)]);
  expect(progress.filter(({ validation }) => validation).map(({ step }) => step)).toEqual([18, 36, 10]);
  expect(progress[35].loss).toBeLessThan(progress[3].loss * 0.8);
  expect(result).toMatchObject({ steps: 36, resumedFrom: 0, validation: { accuracy: 1 } });
  expect(runtime.stats().liveBytes).toBe(0);
});

test('the saved model loads, and scores as it did in validation', async () => {
  const resolver = await loadResolver({ runtime, model: out });
  const { scores } = await evaluate({ task: 'coreference', data, split: 'devtest', resolver, limit: 1 });
  resolver.dispose();
  expect(scores).toMatchObject({
    turns: 4,
    descriptions: 'catalogue',
    f1: expect.closeTo(result.validation.coreferenceF1),
  });
  expect(result.validation.coreferenceF1).toBeGreaterThan(0.5);
});

test('a run killed in each stage, between saving its model and its checkpoint, resumes to the same bytes', async () => {
  const folder = memoryFolder();
  for (const checkpoint of ['checkpoint.safetensors', 'ambiguity-checkpoint.safetensors']) {
    let saved = false;
    const write: WritableFolder['write'] = async (path, bytes) => {
      if (path === checkpoint && saved) throw new Error('killed');
      saved = path === 'config.json' || (saved && !path.endsWith('checkpoint.safetensors'));
      await folder.write(path, bytes);
    };
    await expect(trainResolver({ runtime, data, out: { ...folder, write }, recipe })).rejects.toThrow('killed');
  }
  expect(await trainResolver({ runtime, data, out: folder, recipe })).toEqual({ ...result, resumedFrom: 36 });
  for (const file of ['model.safetensors', 'checkpoint.safetensors', 'ambiguity-checkpoint.safetensors']) {
    expect((await folder.read(file))?.join()).toBe((await out.read(file))?.join());
  }
  expect(runtime.stats().liveBytes).toBe(0);
});

test('a finished run has nothing left to do', async () => {
  expect(await trainResolver({ runtime, data, out, recipe })).toEqual({ ...result, resumedFrom: 36 });
});

test('never writes over another run or model', async () => {
  await expect(trainResolver({ runtime, data, out, recipe: { ...recipe, steps: 40 } })).rejects.toThrow(
    'another recipe',
  );
  await expect(trainResolver({ runtime, data: tinySimmc(5), out, recipe })).rejects.toThrow('other data');
  const model = memoryFolder(new Map([['config.json', encodeJson({})]]));
  await expect(trainResolver({ runtime, data, out: model, recipe })).rejects.toThrow('already holds config.json');
  await expect(trainResolver({ runtime, data, out, recipe: { ...recipe, steps: 0 } })).rejects.toThrow('recipe: steps');
});

test("starts from a BERT's lowest layers, trains them, and keeps its embeddings", async () => {
  const vocabulary = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]', 'jacket', 'the'];
  const sizes = { hidden_size: 16, num_attention_heads: 1, intermediate_size: 16, num_hidden_layers: 2 };
  const bert = Weights.random(runtime, { seed: 9, std: 0.5 });
  new BertModel(bert.at('bert'), { ...sizes, vocab_size: vocabulary.length });
  const encoder = memoryFolder();
  await encoder.write('model.safetensors', await writeSafetensors(bert.parameters));
  await encoder.write('vocab.txt', new TextEncoder().encode(vocabulary.join('\n')));
  const train = (layers: number, out: WritableFolder) => {
    const architecture = { ...recipe.architecture, encoder: { ...recipe.architecture.encoder, layers } };
    return trainResolver({
      runtime,
      data,
      out,
      encoder,
      recipe: { ...recipe, encoder: 'bert', architecture, steps: 2, ambiguity: { ...recipe.ambiguity, steps: 1 } },
    });
  };

  const folder = memoryFolder();
  await train(1, folder);
  const saved = await readSafetensors(runtime, (await folder.read('model.safetensors')) as Uint8Array);
  const change = async (name: string) => {
    const [before, after] = [await bert.parameters.get(`bert.${name}`)?.read(), await saved.tensors.get(name)?.read()];
    return Math.max(...Array.from(before, (value, at) => Math.abs(value - after[at])));
  };
  expect(await change('embeddings.LayerNorm.bias')).toBe(0);
  expect(await change('encoder.layer.0.output.dense.bias')).toBeGreaterThan(0);
  expect(await change('encoder.layer.0.output.dense.weight')).toBeLessThan(0.01);
  expect(saved.tensors.has('encoder.layer.1.output.dense.weight')).toBe(false);
  await expect(train(3, memoryFolder())).rejects.toThrow('has no tensor "encoder.layer.2.');
  for (const tensor of saved.tensors.values()) tensor.dispose();
  bert.dispose();
});

test('loading names what is wrong with a folder, and leaks nothing', async () => {
  const config = JSON.parse(new TextDecoder().decode(await out.read('config.json')));
  const load = (file: string, bytes?: Uint8Array) =>
    loadResolver({ runtime, model: { name: 'mine', read: async (path) => (path === file ? bytes : out.read(path)) } });
  await expect(load('config.json')).rejects.toThrow('mine has no config.json');
  await expect(load('config.json', encodeJson({ model_type: 'bert' }))).rejects.toThrow('mine is not a resolver');
  await expect(load('config.json', encodeJson({ ...config, version: 2 }))).rejects.toThrow('reads version 1, not 2');
  await expect(load('config.json', encodeJson({ ...config, width: 32 }))).rejects.toThrow('has shape');
  await expect(load('model.safetensors', new Uint8Array(9))).rejects.toThrow('model.safetensors of mine');
  expect(runtime.stats().liveBytes).toBe(0);
});
