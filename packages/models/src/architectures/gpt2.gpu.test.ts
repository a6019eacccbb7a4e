import { cat, crossEntropy, narrow, readSafetensors, valueAndGrad, writeSafetensors } from '@deixis/runtime';
import { describe, expect, test } from 'vitest';
import { expectClose } from '../../test/compare.js';
import { testRuntime } from '../../test/runtime.js';
import { fixture, withConfig } from '../../test/support.js';
import { loadModel } from '../load-model.js';
import { memoryFiles } from '../sources/files.js';

const rt = await testRuntime();
const contents = await fixture('models/gpt2');
const model = await loadModel(rt, memoryFiles(contents));
const { tensors } = await readSafetensors(rt, contents['expected.safetensors']);
const { inputIds, attentionMask, positionIds, targets, logits, unmaskedHidden } = Object.fromEntries(tensors);
const inputs = { inputIds, attentionMask, positionIds };
const mask = await attentionMask.read();

/** What a padding token gives is arbitrary, in PyTorch too. */
async function expectLogits(actual, factor = 1) {
  expect(actual.shape).toEqual(logits.shape);
  const real = async (tensor) => (await tensor.read()).filter((_, i) => mask[Math.floor(i / logits.shape[2])]);
  expectClose(
    await real(actual),
    (await real(logits)).map((value) => factor * value),
  );
}

describe('GPT-2 matches PyTorch', () => {
  test('with padding on the left', async () => {
    expect(model.unmatched).toEqual([]);
    await expectLogits(model.forward(inputs).logits);
  });

  test('without its head', async () => {
    const bare = await loadModel(rt, memoryFiles(contents), { head: 'none' });
    expectClose(await bare.forward({ inputIds }).lastHiddenState.read(), await unmaskedHidden.read());
  });

  test('in its last logits alone', async () => {
    const last = model.forward(inputs, { logitsToKeep: 2 }).logits;
    expectClose(await last.read(), await narrow(logits, 1, -2, 2).read());
  });

  test('in its gradients, which reach the word table from both ends', async () => {
    const { gradients } = valueAndGrad(model.parameters, () => crossEntropy(model.forward(inputs).logits, targets));
    const names = [...tensors.keys()].flatMap((key) => (key.startsWith('gradient.') ? key.slice(9) : []));
    expect([...gradients.keys()].sort()).toEqual(names.sort());
    for (const [name, gradient] of gradients)
      expectClose(await gradient.read(), await tensors.get(`gradient.${name}`).read(), name);
  });

  test.each([[[1, 1, 1, 1, 1, 1]], [[3, 2, 1]], [[1, 5]]])('through a cache, in pieces of %j', async (pieces) => {
    const cache = model.createCache({ batch: 2, capacity: 7 });
    const parts = pieces.map((length) => {
      const piece = (tensor) => narrow(tensor, 1, cache.length, length);
      return model.forward({
        inputIds: piece(inputIds),
        positionIds: piece(positionIds),
        attentionMask: narrow(attentionMask, 1, 0, cache.length + length),
        pastKeyValues: cache,
      }).logits;
    });
    expect(cache.length).toBe(6);
    await expectLogits(cat(parts, { dim: 1 }));
  });

  test('after its cache is cut back', async () => {
    const cache = model.createCache({ batch: 2 });
    model.forward({ inputIds: cat([narrow(inputIds, 1, 0, 4), positionIds], { dim: 1 }), pastKeyValues: cache });
    cache.truncate(4);
    const { lastHiddenState } = model.transformer.forward({
      inputIds: narrow(inputIds, 1, 4, 2),
      pastKeyValues: cache,
    });
    expectClose(await lastHiddenState.read(), await narrow(unmaskedHidden, 1, 4, 2).read());
  });

  test('from a checkpoint with no prefix, old mask buffers and a head of its own', async () => {
    const stored = new Map([...model.parameters].map(([name, tensor]) => [name.replace('transformer.', ''), tensor]));
    const table = stored.get('wte.weight');
    stored.set('h.0.attn.bias', rt.zeros([1, 1, 72, 72])).set('h.0.attn.masked_bias', rt.zeros([]));
    stored.set(
      'lm_head.weight',
      rt.tensor(
        (await table.read()).map((value) => -2 * value),
        table.shape,
      ),
    );
    const files = { ...contents, 'model.safetensors': await writeSafetensors(stored) };
    const untied = await loadModel(rt, memoryFiles(withConfig(files, { tie_word_embeddings: false })));
    expect(untied.unmatched).toEqual([]);
    await expectLogits(untied.forward(inputs).logits, -2);
  });
});

test('training turns dropout on, repeatably', async () => {
  const trained = (seed) => {
    rt.seed(seed);
    return model.forward(inputs, { training: true }).logits.read();
  };
  expect(await trained(1)).toEqual(await trained(1));
  expect(await trained(1)).not.toEqual(await trained(2));
});

test('a refused step leaves the cache as it was', () => {
  const pastKeyValues = model.createCache({ batch: 2, capacity: 8 });
  const step = (ids, options) => () =>
    model.forward(
      { inputIds: rt.tensor(Int32Array.from(ids.flat()), [ids.length, ids[0].length]), pastKeyValues },
      options,
    );
  model.forward({ inputIds, pastKeyValues });
  expect(
    step([
      [1, 2, 3],
      [1, 2, 3],
    ]),
  ).toThrow(/holds 6 of at most 8 tokens, so 3 more do not fit/);
  expect(step([[1], [340]])).toThrow(/index 340 is outside/);
  expect(step([[1]])).toThrow(/createCache\(\{ batch: 1 \}\)/);
  expect(step([[1], [1]], { training: true })).toThrow(/train without/);
  expect(() => pastKeyValues.truncate(7)).toThrow(/cannot be cut to 7/);
  expect(pastKeyValues.length).toBe(6);
  expect(() => model.forward({ inputIds: rt.tensor(new Int32Array(73), [1, 73]) })).toThrow(/73 tokens.* at most 72/);
});
