import { createRuntime, mul, replay, sum, valueAndGrad, writeSafetensors } from '@deixis/runtime';
import { afterAll, expect, test } from 'vitest';
import { BertModel, loadModel, memoryFiles, Weights } from '../index.js';

const rt = await createRuntime({ limits: 'default' });
afterAll(() => rt.destroy());

// Wide enough for the projections to be adjoined, and for matrices to be packed.
const config = {
  model_type: 'bert',
  vocab_size: 200,
  hidden_size: 128,
  num_attention_heads: 4,
  intermediate_size: 128,
};
const build = (layers, weights = Weights.random(rt, { seed: 1, std: 0.1 })) =>
  new BertModel(weights, { ...config, num_hidden_layers: layers }, { pooler: false });
const inputs = (...ids) => ({ inputIds: rt.tensor(Int32Array.from(ids), [1, ids.length]) });
const hidden = (model) => rt.scope(() => model.forward(inputs(3, 199, 0, 7)).lastHiddenState.read());
const gap = (a, b) => Math.max(...a.map((value, i) => Math.abs(value - b[i]))) / Math.max(...b.map(Math.abs));

test('a layer is 7 dispatches, split-K apart, and a warm pass creates nothing', async () => {
  rt.variants = { matmul: 'register-block' };
  const cost = async (model) => {
    await hidden(model);
    const before = rt.stats();
    await hidden(model);
    return Object.fromEntries(Object.entries(rt.stats()).map(([name, count]) => [name, count - before[name]]));
  };
  const [one, two] = [await cost(build(1)), await cost(build(2))];
  rt.variants = {};
  expect(two).toMatchObject({ dispatches: one.dispatches + 7, submits: 1, buffers: 0, bindGroups: 0, pipelines: 0 });
});

test('fused projections give the values and gradients of separate ones', async () => {
  const separate = Weights.random(rt, { seed: 1, std: 0.1 });
  const apart = Object.assign(separate, {
    at: (prefix) => withoutAdjoining(Weights.prototype.at.call(separate, prefix)),
  });
  function withoutAdjoining(weights) {
    const renamed = weights.renamed.bind(weights);
    return Object.assign(weights, { adjoin() {}, renamed: (rename) => withoutAdjoining(renamed(rename)) });
  }
  const results = [];
  for (const model of [build(1), build(1, apart)]) {
    const kernels = [];
    rt.onLaunch = ({ kernel, problem }) => kernel.name === 'attention' && kernels.push(problem.fused);
    const read = rt.scope(() => {
      const { gradients } = valueAndGrad(model.parameters, () => {
        const out = model.forward(inputs(3, 199, 1, 7)).lastHiddenState;
        return sum(
          mul(
            out,
            rt.tensor(
              Array.from({ length: out.size }, (_, i) => Math.sin(i)),
              out.shape,
            ),
          ),
        );
      });
      const names = ['query.weight', 'query.bias', 'key.weight', 'value.weight', 'value.bias'];
      return Promise.all(names.map((name) => gradients.get(`encoder.layer.0.attention.self.${name}`).read()));
    });
    rt.onLaunch = undefined;
    results.push({ kernels, values: [await hidden(model), ...(await read)] });
  }
  expect(results.map(({ kernels }) => kernels)).toEqual([[true], [false]]);
  for (const [i, values] of results[0].values.entries()) expect(gap(values, results[1].values[i])).toBeLessThan(1e-5);
});

test('a replayed model equals the eager one on new input, and still refuses a bad id', async () => {
  const model = build(1);
  const forward = replay(rt, (batch) => model.forward(batch).lastHiddenState);
  await rt.scope(() => forward(inputs(1, 2, 3, 4)).read());
  const { buffers, bindGroups } = rt.stats();
  const replayed = await rt.scope(() => forward(inputs(3, 199, 0, 7)).read());
  expect(rt.stats()).toMatchObject({ buffers, bindGroups });
  expect(replayed).toEqual(await hidden(model));
  expect(() => rt.scope(() => forward(inputs(3, 200, 0, 7)))).toThrow('index 200 is outside');
});

test.each([
  ['f16', 2e-3],
  ['q8', 3e-2],
])('%s weights stay packed and close', async (weights, tolerance) => {
  const model = build(1);
  const files = memoryFiles({
    'config.json': JSON.stringify(model.config),
    'model.safetensors': await writeSafetensors(model.parameters),
  });
  const packed = await loadModel(rt, files, { weights });
  expect(packed.parameters.get('encoder.layer.0.attention.self.key.weight').dtype).toBe(weights);
  const error = gap(await hidden(packed), await hidden(model));
  expect(error).toBeGreaterThan(0);
  expect(error).toBeLessThan(tolerance);
  await expect(writeSafetensors(packed.parameters)).rejects.toThrow(`packed as ${weights}`);
});

test.each([
  ['f32', undefined],
  ['8 bits', (_, { shape }) => shape.length === 2],
])('projections stored in %s load straight into their stack, and are freed with it', async (_, quantize) => {
  const original = build(1);
  const files = memoryFiles({
    'config.json': JSON.stringify({ ...config, num_hidden_layers: 1 }),
    'model.safetensors': await writeSafetensors(original.parameters, { quantize }),
  });
  const [expected, { liveBytes }] = [await hidden(original), rt.stats()];
  const launched = [];
  rt.onLaunch = ({ kernel, problem }) => launched.push(problem.fused ? 'fused' : kernel.name);
  const model = await loadModel(rt, files);
  expect(launched).not.toContain('copy');
  expect(gap(await hidden(model), expected)).toBeLessThan(quantize ? 0.05 : 1e-6);
  rt.onLaunch = undefined;
  expect(launched).toContain('fused');
  model.dispose();
  expect(rt.stats().liveBytes).toBe(liveBytes);
});
