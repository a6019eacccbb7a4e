import { add, mul, readSafetensors, sum, valueAndGrad } from '@deixis/runtime';
import { describe, expect, test } from 'vitest';
import { expectClose, largest } from '../../test/compare.js';
import { testRuntime } from '../../test/runtime.js';
import { fixture } from '../../test/support.js';
import { loadModel } from '../load-model.js';
import { memoryFiles } from '../sources/files.js';

const rt = await testRuntime();
const families = ['bert', 'roberta', 'xlm-roberta', 'distilbert'];
const cases = [
  ...families.flatMap((family) => ['bare', 'sequence', 'token'].map((head) => `${family}-${head}`)),
  'lxmert-bare',
];

describe.each(cases)('%s matches PyTorch', async (name) => {
  const contents = await fixture(`models/${name}`);
  const model = await loadModel(rt, memoryFiles(contents));
  const { tensors } = await readSafetensors(rt, contents['expected.safetensors']);
  const group = (kind) =>
    Object.fromEntries(
      [...tensors]
        .filter(([key]) => key.startsWith(`${kind}.`))
        .map(([key, tensor]) => [key.slice(kind.length + 1), tensor]),
    );
  const inputs = group('input');

  async function expectTensors(actual, expected, floor) {
    expect(Object.keys(actual).sort()).toEqual(Object.keys(expected).sort());
    for (const [key, tensor] of Object.entries(expected)) {
      expect(actual[key].shape, key).toEqual(tensor.shape);
      expectClose(await actual[key].read(), await tensor.read(), key, floor);
    }
  }

  test('with padding', async () => {
    expect(model.unmatched).toEqual([]);
    await expectTensors(model.forward(inputs), group('output'));
  });

  test('with the optional inputs left out', async () => {
    const { inputIds, visualFeats, visualPos } = inputs;
    await expectTensors(model.forward({ inputIds, visualFeats, visualPos }), group('default'));
  });

  test('in its gradients', async () => {
    const { gradients } = valueAndGrad(model.parameters, () =>
      Object.entries(model.forward(inputs))
        .map(([key, output]) => sum(mul(output, group('cotangent')[key])))
        .reduce((total, term) => add(total, term)),
    );
    // A key bias cannot change a softmax, so its gradient is zero, and only the others can give it a scale.
    const expected = group('gradient');
    const scale = largest(
      await Promise.all(Object.values(expected).map(async (tensor) => largest(await tensor.read()))),
    );
    await expectTensors(Object.fromEntries(gradients), expected, scale * 1e-2);
  });
});
