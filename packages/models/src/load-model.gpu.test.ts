import { readSafetensors, writeSafetensors } from '@deixis/runtime';
import { expect, test } from 'vitest';
import { expectClose } from '../test/compare.js';
import { privateRuntime, testRuntime } from '../test/runtime.js';
import { fixture, withConfig } from '../test/support.js';
import { BertModel, loadModel, loadModelAs, memoryFiles } from './index.js';

const rt = await testRuntime();
const contents = await fixture('models/bert-bare');
const stored = [...(await readSafetensors(rt, contents['model.safetensors'])).tensors];
const { tensors: expected } = await readSafetensors(rt, contents['expected.safetensors']);

const load = (files, options, runtime = rt) => loadModel(runtime, memoryFiles(files, 'tiny'), options);
const withTensors = async (entries) => ({ ...contents, 'model.safetensors': await writeSafetensors(new Map(entries)) });
const legacy = (name) =>
  name.replace('LayerNorm.weight', 'LayerNorm.gamma').replace('LayerNorm.bias', 'LayerNorm.beta');

async function expectPyTorchOutput(model) {
  const output = await rt.scope(() =>
    model.forward({ inputIds: expected.get('input.inputIds') }).lastHiddenState.read(),
  );
  expectClose(output, await expected.get('default.lastHiddenState').read());
}

async function sharded() {
  const shardOf = (index) => `model-${index % 2}.safetensors`;
  const weight_map = Object.fromEntries([
    ...stored.map(([name], index) => [name, shardOf(index)]),
    ['cls.bias', 'unneeded'],
  ]);
  const files = {
    'config.json': contents['config.json'],
    'model.safetensors.index.json': JSON.stringify({ weight_map }),
  };
  for (const shard of [0, 1])
    files[shardOf(shard)] = await writeSafetensors(new Map(stored.filter((_, index) => index % 2 === shard)));
  return files;
}

test.each([
  ['gamma and beta', legacy],
  ['a prefix', (name) => `bert.${name}`],
  ['both', (name) => `bert.${legacy(name)}`],
])('loads names spelled with %s', async (_, spell) => {
  const model = await load(await withTensors(stored.map(([name, tensor]) => [spell(name), tensor])));
  expect(model.unmatched).toEqual([]);
  await expectPyTorchOutput(model);
});

test('a pretraining head is reported and not loaded, and dispose frees the rest', async () => {
  const extras = [
    ['cls.predictions.bias', rt.zeros([100_000])],
    ['embeddings.position_ids', rt.zeros([1, 32])],
  ];
  const files = withConfig(await withTensors([...stored, ...extras]), {
    architectures: ['BertForMaskedLM'],
    model_type: undefined,
  });
  const runtime = await privateRuntime();
  const model = await load(files, {}, runtime);
  expect(model.unmatched).toEqual(['cls.predictions.bias']);
  expect(runtime.stats().liveBytes).toBeLessThan(100_000);
  model.dispose();
  expect(runtime.stats().liveBytes).toBe(0);
});

test('a checkpoint with no pooler gives no pooler output', async () => {
  const model = await load(await withTensors(stored.filter(([name]) => !name.startsWith('pooler'))));
  expect(Object.keys(model.forward({ inputIds: expected.get('input.inputIds') }))).toEqual(['lastHiddenState']);
});

test("a classifier's encoder loads alone", async () => {
  const model = await load(await fixture('models/roberta-sequence'), { head: 'none' });
  expect(model).toBeInstanceOf(BertModel);
  expect(model.unmatched).toContain('classifier.out_proj.weight');
});

test('shards load with progress, and one that is not needed is not opened', async () => {
  const files = await sharded();
  const progress = [];
  await expectPyTorchOutput(
    await loadModelAs(rt, BertModel, memoryFiles(files), { onProgress: (event) => progress.push(event) }),
  );
  const total = files['model-1.safetensors'].length;
  expect(progress.at(-1)).toEqual({ file: 'model-1.safetensors', phase: 'read', loaded: total, total });
});

const without = (files, path) => Object.fromEntries(Object.entries(files).filter(([name]) => name !== path));
const cut = contents['model.safetensors'].slice(0, -100);

test.each([
  [() => without(contents, 'config.json'), 'tiny has no config.json'],
  [() => ({ ...contents, 'config.json': 'null' }), 'Cannot read config.json of tiny'],
  [() => without(contents, 'model.safetensors'), 'tiny has no model.safetensors'],
  [() => ({ ...contents, 'model.safetensors': cut }), 'Cannot read model.safetensors of tiny'],
  [async () => without(await sharded(), 'model-1.safetensors'), /model-1.safetensors of tiny: .* no such file/],
  [() => withConfig(contents, { model_type: 't5' }), 'tiny is of type "t5"'],
  [() => withConfig(contents, { num_hidden_layers: 3 }), /lacks encoder\.layer\.2\..* and 11 more/],
  [() => withConfig(contents, { intermediate_size: 8 }), 'has shape [7, 10], but the config needs [8, 10]'],
  [() => withConfig(contents, { architectures: ['BertForTokenClassification'] }), 'lacks classifier.weight'],
])('a bad checkpoint is explained and leaks nothing (%#)', async (make, message) => {
  const files = await make();
  const runtime = await privateRuntime();
  await expect(load(files, {}, runtime)).rejects.toThrow(message);
  expect(runtime.stats().liveBytes).toBe(0);
});

test('an aborted load rejects with the reason and leaks nothing', async () => {
  const files = await sharded();
  const runtime = await privateRuntime();
  const controller = new AbortController();
  const onProgress = ({ file }) => file === 'model-1.safetensors' && controller.abort();
  await expect(load(files, { signal: controller.signal, onProgress }, runtime)).rejects.toMatchObject({
    name: 'AbortError',
  });
  expect(runtime.stats().liveBytes).toBe(0);
});
