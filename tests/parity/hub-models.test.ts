import { readFile } from 'node:fs/promises';
import { loadModel, loadTokenizer, padBatch, pipeline } from '@deixis/models';
import { describe, expect, onTestFinished, test } from 'vitest';
import { expectClose, expectEncodings, expectRecords } from '../../packages/models/test/compare.js';
import { testRuntime } from '../../packages/models/test/runtime.js';

const ALWAYS = ['all-MiniLM-L6-v2', 'bert-base-uncased'];
// Another 1.8 GB to download.
const ON_REQUEST = [
  'roberta-base',
  'paraphrase-multilingual-MiniLM-L12-v2',
  'distilbert-base-uncased-finetuned-sst-2-english',
  'ms-marco-MiniLM-L6-v2',
  'bert-base-NER',
];

const runtime = await testRuntime();

function disposedLater(resource) {
  onTestFinished(() => resource.dispose());
  return resource;
}

const everything = process.env.PARITY === 'all';

describe.each(everything ? [...ALWAYS, ...ON_REQUEST] : ALWAYS)('%s equals PyTorch', async (file) => {
  const expected = JSON.parse(await readFile(new URL(`fixtures/${file}.json`, import.meta.url), 'utf8'));
  const { name, texts, stride } = expected;
  const sample = (values) => values.filter((_, index) => index % stride === 0);
  const open = async (task) => disposedLater(await pipeline(task, name, { runtime }));
  const report = (what, errors) =>
    console.log(`${file}, ${what}: relative error ${Math.max(...errors).toExponential(1)}`);

  test('in its token ids', async () => expectEncodings(await loadTokenizer(name), expected.encodings));

  if (expected.outputs) {
    test('in its outputs', async () => {
      const tokenizer = await loadTokenizer(name);
      const model = disposedLater(await loadModel(runtime, name));
      const outputs = model.forward(
        padBatch(
          runtime,
          texts.map((text) => tokenizer.encode(text)),
          tokenizer.padId,
        ),
      );
      expect(Object.keys(outputs)).toEqual(Object.keys(expected.outputs));
      for (const [key, values] of Object.entries(expected.outputs))
        report(key, [expectClose(sample(await outputs[key].read()), values, key)]);
    });

    test('in its sentence vectors', async () => {
      const vectors = await (await open('feature-extraction'))(texts);
      report('vectors', [expectClose(sample(vectors.flatMap((vector) => [...vector])), expected.features)]);
    });
  }

  if (expected.labels) {
    test('in its logits', async () => {
      const results = await (await open('text-classification'))([...texts, { text: texts[0], textPair: texts[1] }]);
      report(
        'logits',
        expected.labels.map((labels, index) => expectRecords(results[index], labels, 'logit')),
      );
    });
  }

  if (expected.entities) {
    test('in its entities', async () => {
      const tag = await open('token-classification');
      for (const [aggregation, entities] of Object.entries(expected.entities)) {
        report(aggregation, [expectRecords((await tag(texts, { aggregation })).flat(), entities.flat())]);
      }
    });
  }
});
