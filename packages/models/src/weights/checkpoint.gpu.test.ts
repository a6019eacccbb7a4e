import { expect, test } from 'vitest';
import { testRuntime } from '../../test/runtime.js';
import { fixture } from '../../test/support.js';
import { loadModel, memoryFiles, readCheckpoint } from '../index.js';

const rt = await testRuntime();
const [saved, pickled] = await Promise.all([fixture('models/bert-bare'), fixture('pickled/bert-bare')]);
const values = async (tensors) =>
  Object.fromEntries(await Promise.all([...tensors].map(async ([name, tensor]) => [name, await tensor.read()])));

test("PyTorch's shards, zipped and legacy, give the model that safetensors give", async () => {
  const model = await loadModel(rt, memoryFiles({ ...pickled, 'config.json': saved['config.json'] }));
  const reference = await loadModel(rt, memoryFiles(saved));
  expect(await values(model.parameters)).toEqual(await values(reference.parameters));
  expect(model.unmatched).toEqual(reference.unmatched);
});

test('a checkpoint that is named wins over the usual names, and errors name it', async () => {
  const whole = pickled['pytorch_model-1.bin'];
  const named = (bytes) => memoryFiles({ ...saved, 'epoch=3.ckpt': bytes }, 'runs/epoch=3.ckpt');
  const { size } = await readCheckpoint(rt, memoryFiles(saved));
  expect((await readCheckpoint(rt, named(whole))).size).toBe(Math.ceil(size / 2));
  await expect(readCheckpoint(rt, named(whole.subarray(0, 5000)))).rejects.toThrow(
    'Cannot read runs/epoch=3.ckpt: The checkpoint is truncated',
  );
});
