import { expect, test } from 'vitest';
import { BertModel } from '../architectures/bert.js';
import { LxmertModel } from '../architectures/lxmert.js';
import { ResNet, ResNetForImageClassification, resnetShape } from '../architectures/resnet.js';
import { initialValues } from './random.js';
import { Weights } from './weights.js';

const countOf = (build) =>
  Weights.describe(build).reduce((total, { shape }) => total + shape.reduce((a, b) => a * b), 0);

test("the default configs have as many parameters as transformers'", () => {
  expect(countOf((weights) => new BertModel(weights, {}))).toBe(109_482_240);
  expect(countOf((weights) => new BertModel(weights, { model_type: 'distilbert' }))).toBe(66_362_880);
  expect(countOf((weights) => new LxmertModel(weights, {}))).toBe(207_936_768);
});

test.each([
  [18, 11_689_512],
  [34, 21_797_672],
  [50, 25_557_032],
  [101, 44_549_160],
  [152, 60_192_808],
])("ResNet-%i has as many parameters as torchvision's", (layers, count) => {
  const specs = Weights.describe(
    (weights) => new ResNetForImageClassification(weights, { architecture: `resnet${layers}` }),
  );
  const trained = specs.filter(({ name }) => !name.includes('running_'));
  expect(trained.reduce((total, { shape }) => total + shape.reduce((a, b) => a * b), 0)).toBe(count);
});

test.each([
  ['torchvision', ['bn1.bias', 'layer1.0.downsample.1.running_var', 'layer4.2.conv3.weight']],
  ['detectron2', ['stem.conv1.norm.bias', 'res2.0.shortcut.norm.running_var', 'res5.2.conv3.weight']],
])("a ResNet takes %s's names", (naming, names) => {
  const specs = Weights.describe((weights) => new ResNet(weights, { ...resnetShape(50), naming }));
  expect(specs.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
});

test.each([
  [{ architecture: 'resnet50d' }, 'a plain ResNet'],
  [{ architecture: 'resnet26' }, 'one of 18, 34, 50'],
  [{ depths: [2, 2] }, 'as long as depths'],
  [{ depths: [3, 4, 1e9, 3] }, 'from 1 to 1000'],
  [{ hidden_act: 'gelu' }, 'must be "relu"'],
])('the ResNet config %j is refused', (config, message) => {
  expect(() => Weights.describe((weights) => new ResNetForImageClassification(weights, config))).toThrow(message);
});

test('random weights are normal, repeatable, and unrelated across names and seeds', () => {
  const draw = (name, seed) => initialValues({ name, shape: [200_001], init: 'normal' }, { seed, std: 1 });
  const meanProduct = (a, b) => a.reduce((total, value, index) => total + value * b[index], 0) / a.length;
  const values = draw('a', 1);
  const squares = values.map((value) => value * value);
  expect(draw('a', 1).every((value, index) => value === values[index])).toBe(true);
  expect(meanProduct(values, values)).toBeCloseTo(1, 1);
  expect(meanProduct(squares, squares)).toBeCloseTo(3, 0);
  for (const other of [
    values.map(() => 1),
    draw('b', 1),
    draw('a', 2),
    values.map((_, index) => values.at(index - 1)),
  ]) {
    expect(Math.abs(meanProduct(values, other))).toBeLessThan(0.01);
  }
});

test.each([
  [{ hidden_size: '768' }, 'hidden_size is "768"'],
  [{ num_attention_heads: 7 }, 'a divisor of the hidden size'],
  [{ num_hidden_layers: 1e9 }, 'from 0 to 1000'],
  [{ hidden_act: 'mish' }, 'hidden_act is "mish"'],
  [{ position_embedding_type: 'relative_key' }, 'must be "absolute"'],
  [{ is_decoder: true }, 'only encoders'],
  [{ model_type: 'mpnet' }, 'one of bert, roberta'],
])('the config %j is refused', (config, message) => {
  expect(() => Weights.describe((weights) => new BertModel(weights, config))).toThrow(message);
});
