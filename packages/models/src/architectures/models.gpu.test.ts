import { AdamW, crossEntropy, valueAndGrad } from '@deixis/runtime';
import { expect, test } from 'vitest';
import { expectClose } from '../../test/compare.js';
import { privateRuntime, testRuntime } from '../../test/runtime.js';
import { randomArrays, Weights } from '../weights/weights.js';
import { BertForSequenceClassification, BertModel } from './bert.js';
import { LxmertModel } from './lxmert.js';

const config = { vocab_size: 9, hidden_size: 8, num_attention_heads: 2, intermediate_size: 12, num_hidden_layers: 2 };

function modelsOn(rt) {
  const random = () => Weights.random(rt, { seed: 3, std: 0.3 });
  return {
    rt,
    random,
    ids: (values, shape = [1, values.length]) => rt.tensor(new Int32Array(values), shape),
    bert: new BertModel(random(), config),
    lxmert: new LxmertModel(random(), { ...config, l_layers: 1, r_layers: 1, x_layers: 1, visual_feat_dim: 3 }),
  };
}

const { rt, random, ids, bert, lxmert } = modelsOn(await testRuntime());

test('seeded weights equal their plain arrays', async () => {
  const arrays = randomArrays((weights) => new BertModel(weights, config), { seed: 3, std: 0.3 });
  expect([...arrays.keys()]).toEqual([...bert.parameters.keys()]);
  for (const [name, { data }] of arrays) expect(await bert.parameters.get(name).read()).toEqual(data);
});

test('a fallback supplies only what the checkpoint lacks', () => {
  const deeper = { ...config, num_hidden_layers: 3 };
  expect(() => new BertModel(Weights.from(bert.parameters), deeper)).toThrow('no tensor "encoder.layer.2.');
  const { parameters } = new BertModel(Weights.from(bert.parameters, { fallback: random() }), deeper);
  expect(parameters.size).toBe(bert.parameters.size + 16);
  for (const [name, tensor] of bert.parameters) expect(parameters.get(name) === tensor).toBe(true);
});

test('dropout acts in training alone, and follows the seed', async () => {
  const run = (seed, training) => {
    rt.seed(seed);
    return rt.scope(() => bert.forward({ inputIds: ids([1, 2, 3]) }, { training }).lastHiddenState.read());
  };
  expect(await run(1, false)).toEqual(await run(2, false));
  expect(await run(1, true)).toEqual(await run(1, true));
  expect(await run(1, true)).not.toEqual(await run(2, true));
});

test('a classifier learns, in flat memory', async () => {
  const rt = await privateRuntime();
  const model = new BertForSequenceClassification(Weights.random(rt, { seed: 3, std: 0.3 }), config);
  const optimizer = new AdamW(model.parameters, { lr: 0.02 });
  const inputIds = rt.tensor(new Int32Array([1, 2, 3, 1, 4, 5]), [2, 3]);
  const loss = (training) =>
    crossEntropy(model.forward({ inputIds }, { training }).logits, rt.tensor(new Int32Array([0, 1])));
  const liveBytes = [];
  for (let step = 0; step < 30; step++) {
    rt.scope(() => void optimizer.step(valueAndGrad(model.parameters, () => loss(true)).gradients));
    liveBytes.push(rt.stats().liveBytes);
  }
  expect((await loss(false).read())[0]).toBeLessThan(0.05);
  expect(liveBytes.at(-1)).toBe(liveBytes[0]);
});

test('lengths from 1 to 512, twice over, leave memory flat, also when a pass throws', async () => {
  const { rt, ids, bert, lxmert } = modelsOn(await privateRuntime());
  const sweep = async () => {
    for (let length = 1; length <= 512; length += length < 32 ? 1 : 16) {
      await rt.scope(() => bert.forward({ inputIds: ids(new Array(length).fill(1)) }).poolerOutput.read());
      // This one fails after its words are embedded.
      expect(() => rt.scope(() => lxmert.forward({ inputIds: ids(new Array(length).fill(1)) }))).toThrow('visualFeats');
    }
    return rt.stats();
  };
  const { liveBytes } = rt.stats();
  const { allocatedBytes } = await sweep();
  expect(await sweep()).toMatchObject({ liveBytes, allocatedBytes });
});

test('an image with no regions equals one whose regions are all masked', async () => {
  const run = (regions, visualAttentionMask) => {
    const visual = {
      visualFeats: rt.full([1, regions, 3], 1),
      visualPos: rt.zeros([1, regions, 4]),
      visualAttentionMask,
    };
    return lxmert.forward({ inputIds: ids([1, 2, 3]), ...visual }).languageOutput.read();
  };
  expectClose(await run(0), await run(2, ids([0, 0])));
});

test.each([
  [() => ({}), 'inputIds must be a tensor of shape [batch, length]'],
  [() => ({ inputIds: [[1, 2]] }), 'inputIds must be a tensor'],
  [() => ({ inputIds: rt.tensor([1, 2], [1, 2]) }), 'inputIds must be i32'],
  [() => ({ inputIds: ids([1, 9]) }), 'index 9 is outside 0 to 8'],
  [() => ({ inputIds: ids([]) }), 'no tokens'],
  [() => ({ inputIds: ids(new Array(513).fill(1)) }), '513 tokens, but this model takes at most 512'],
  [
    () => ({ inputIds: ids([1, 2]), attentionMask: ids([1]) }),
    'attentionMask has shape [1, 1], but inputIds has [1, 2]',
  ],
])('bad inputs are explained (%#)', (inputs, message) => {
  expect(() => bert.forward(inputs())).toThrow(message);
});

test("RoBERTa's window is two less than its positions", () => {
  const roberta = new BertModel(random(), { ...config, model_type: 'roberta', max_position_embeddings: 6 });
  expect(roberta.forward({ inputIds: ids([2, 2, 2, 2]) }).lastHiddenState.shape).toEqual([1, 4, 8]);
  expect(() => roberta.forward({ inputIds: ids([2, 2, 2, 2, 2]) })).toThrow('at most 4');
});
