import {
  AdamW,
  avgPool2d,
  conv2d,
  createRuntime,
  groupNorm,
  mul,
  readSafetensors,
  sum,
  upsampleNearest,
  valueAndGrad,
  writeSafetensors,
} from '@deixis/runtime';
import { describe, expect, test } from 'vitest';
import { expectClose } from '../../test/compare.js';
import { testRuntime } from '../../test/runtime.js';
import { fixture, withConfig } from '../../test/support.js';
import { inTorchLayout } from '../layers/convolution.js';
import { loadModel } from '../load-model.js';
import { memoryFiles } from '../sources/files.js';
import { Weights } from '../weights/weights.js';
import { ResNet, resnetConfig } from './resnet.js';

const rt = await testRuntime();

async function open(name) {
  const contents = await fixture(`resnet/${name}`);
  const { tensors } = await readSafetensors(rt, contents['expected.safetensors']);
  return { contents, expected: Object.fromEntries(tensors) };
}

async function expectTensor(actual, expected, label) {
  expect(actual.shape, label).toEqual(expected.shape);
  expectClose(await actual.read(), await expected.read(), label);
}

const gradientsOf = (model, expected) =>
  valueAndGrad(model.parameters, () => sum(mul(model.forward(expected).logits, expected.cotangent))).gradients;

test('the map operations match PyTorch', async () => {
  const { x, weight, gain, bias, ...expected } = (await open('operations')).expected;
  await expectTensor(conv2d(x, weight, { stride: [3, 2], padding: [2, 1], dilation: [2, 3] }), expected.conv2d);
  await expectTensor(avgPool2d(x, { kernelSize: 3, stride: 2, padding: 1 }), expected.avgPool2d);
  await expectTensor(upsampleNearest(x, { size: [22, 46] }), expected.upsampleNearest);
  await expectTensor(groupNorm(x, { numGroups: 2, weight: gain, bias }), expected.groupNorm);
});

test.each(['basic', 'bottleneck', 'bottleneck-1x1'])(
  'a %s ResNet matches PyTorch, with its gradients',
  async (name) => {
    const { contents, expected } = await open(name);
    const model = await loadModel(rt, memoryFiles(contents));
    expect([model.unmatched, model.labels]).toEqual([[], ['hat', 'jeans', 'sofa']]);
    await expectTensor(model.forward(expected).logits, expected.logits);
    const gradients = inTorchLayout(gradientsOf(model, expected));
    const names = Object.keys(expected).filter((key) => key.startsWith('gradient.'));
    expect([...gradients.keys()].map((key) => `gradient.${key}`).sort()).toEqual(names.sort());
    for (const [key, gradient] of gradients) await expectTensor(gradient, expected[`gradient.${key}`], key);
  },
);

describe('a loaded ResNet', async () => {
  const { contents, expected } = await open('bottleneck');

  test('is trained, saved in either layout, and loaded again', async () => {
    const model = await loadModel(rt, memoryFiles(contents));
    new AdamW(model.parameters, { lr: 0.01 }).step(gradientsOf(model, expected));
    const trained = await model.forward(expected).logits.read();
    expect(trained[0]).not.toBeCloseTo((await expected.logits.read())[0], 2);
    for (const tensors of [model.parameters, inTorchLayout(model.parameters)]) {
      const saved = { ...contents, 'model.safetensors': await writeSafetensors(tensors) };
      expect(await (await loadModel(rt, memoryFiles(saved))).forward(expected).logits.read()).toEqual(trained);
    }
  });

  test('holds each weight once, and frees them all, also when it fails to load', async ({ onTestFinished }) => {
    const own = await createRuntime({ device: rt.device });
    onTestFinished(() => own.destroy());
    const model = await loadModel(own, memoryFiles(contents));
    const parameterBytes = [...model.parameters.values()].reduce(
      (total, { size }) => total + 16 * Math.ceil(size / 4),
      0,
    );
    const norms = [...model.parameters.keys()].filter((name) => name.endsWith('running_var')).length;
    expect(own.stats().liveBytes).toBe(parameterBytes + norms * 2 * 256);
    model.dispose();
    const wider = withConfig(contents, { hidden_sizes: [16, 32] });
    await expect(loadModel(own, memoryFiles(wider))).rejects.toThrow('but the config needs');
    expect(own.stats().liveBytes).toBe(0);
  });

  test('gives every stage, and no gradient to the frozen ones', async () => {
    const { parameters, config } = await loadModel(rt, memoryFiles(contents));
    const weights = Weights.from(parameters).at('resnet');
    const resnet = new ResNet(weights, { ...resnetConfig(config), frozenStages: 2 });
    const shapes = resnet.forward(expected.pixelValues).map(({ shape }) => shape.join('x'));
    expect([shapes, resnet.channels, resnet.strides]).toEqual([
      ['2x6x5x16', '2x3x3x16'],
      [16, 16],
      [4, 8],
    ]);
    const { gradients } = valueAndGrad(parameters, () => sum(resnet.forward(expected.pixelValues)[1]));
    expect([...gradients.keys()]).toEqual([...parameters.keys()].filter((name) => /stages\.1.*convolution/.test(name)));
  });
});
