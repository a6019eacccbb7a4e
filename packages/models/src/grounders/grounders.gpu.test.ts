import { add, readSafetensors, valueAndGradAsync } from '@deixis/runtime';
import { describe, expect, test } from 'vitest';
import { expectClose, largest } from '../../test/compare.js';
import { testRuntime } from '../../test/runtime.js';
import { fixture, parse, withConfig } from '../../test/support.js';
import { inTorchLayout } from '../layers/convolution.js';
import { loadModel } from '../load-model.js';
import { memoryFiles } from '../sources/files.js';

const rt = await testRuntime();
const [HEIGHT, WIDTH] = [56, 72];
/** The draws of tests/reference/grounders.py. */
const golden = (step) => (step * step * 0.6180339887498949) % 1;

describe.each([
  ['mdetr', ['transformer.text_encoder.pooler.dense.bias', 'transformer.text_encoder.pooler.dense.weight']],
  ['uninext', ['criterion._iter', 'detr.controller.layers.0.bias']],
])('%s', async (name, unused) => {
  const contents = await fixture(`models/${name}`);
  const model = await loadModel(rt, memoryFiles(contents));
  const { tensors } = await readSafetensors(rt, contents['expected.safetensors']);
  const expected = async (key) => tensors.get(key).read();
  const { sizes, ids, mask, targets } = parse(contents['inputs.json']);
  const pixels = new Float32Array(3 * HEIGHT * WIDTH * 3).map((_, at) => {
    const cell = Math.floor(at / 3);
    const [height, width] = sizes[Math.floor(cell / WIDTH / HEIGHT)];
    return cell % WIDTH < width && Math.floor(cell / WIDTH) % HEIGHT < height ? 4 * golden(at) - 2 : 0;
  });
  const inputs = {
    pixelValues: rt.tensor(pixels, [3, HEIGHT, WIDTH, 3]),
    sizes: sizes.map(([height, width]) => ({ height, width })),
    inputIds: rt.tensor(Int32Array.from(ids.flat()), [3, 7]),
    attentionMask: rt.tensor(Int32Array.from(mask.flat()), [3, 7]),
  };

  async function differentiate(wanted) {
    let [step, terms] = [0, {}];
    const { value, gradients } = await valueAndGradAsync(model.parameters, function* () {
      const losses = yield* model.losses(inputs, wanted, { uniform: () => golden(step++) });
      terms = Object.fromEntries(Object.entries(losses).map(([key, term]) => [key, term.read()]));
      return Object.values(losses).reduce((total, term) => add(total, term));
    });
    return { value, terms, gradients: inTorchLayout(gradients) };
  }

  test('takes the published names, and reports the others', async () => {
    expect(model.unmatched).toEqual(unused);
    const deeper = memoryFiles(withConfig(contents, { encoder_layers: 3 }));
    await expect(loadModel(rt, deeper)).rejects.toThrow(/lacks \S*transformer\.encoder\.layers\.2\./);
  });

  test("gives PyTorch's boxes and scores for a padded batch", async () => {
    const { boxes, scores } = model.forward(inputs);
    expect([boxes.shape, scores.shape]).toEqual([tensors.get('output.boxes').shape, [3, 12]]);
    expectClose(await boxes.read(), await expected('output.boxes'));
    expectClose(await scores.read(), await expected('output.scores'));
  });

  test("gives PyTorch's losses and gradients", async () => {
    const { terms, gradients } = await differentiate(targets);
    const named = (kind) => [...tensors.keys()].flatMap((key) => key.split(`${kind}.`).slice(1, 2));
    expect(Object.keys(terms).sort()).toEqual(named('loss').sort());
    for (const [key, term] of Object.entries(terms)) expectClose(await term, await expected(`loss.${key}`), key);
    const wanted = await Promise.all(named('gradient').map(async (key) => [key, await expected(`gradient.${key}`)]));
    const floor = largest(wanted.map(([, values]) => largest(values))) / 100;
    expect(wanted.length).toBeGreaterThan(25);
    for (const [key, values] of wanted) expectClose(await gradients.get(key).read(), values, key, floor);
    expect([...gradients.keys()].filter((key) => /layer1\.|res2\.|stem\.|\.bn\d|running_/.test(key))).toEqual([]);
  });

  test('learns only to find nothing from a batch with no boxes', async () => {
    const { value, terms } = await differentiate([[], [], []]);
    expect([...(await terms.l1), ...(await terms.giou)]).toEqual([0, 0]);
    expect((await value.read())[0]).toBeGreaterThan(0);
  });

  test('refuses a batch whose parts disagree', async () => {
    expect(() => model.forward({ ...inputs, sizes: inputs.sizes.slice(1) })).toThrow('3 pictures, but 2 sizes');
    await expect(differentiate([[{ box: [0.5, 0.5, 0, 0.1] }], [], []])).rejects.toThrow('width and height above 0');
  });
});
