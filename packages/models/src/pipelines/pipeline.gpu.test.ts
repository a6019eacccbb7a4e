import { describe, expect, test } from 'vitest';
import { expectClose, expectRecords } from '../../test/compare.js';
import expected from '../../test/fixtures/pipelines.json';
import { privateRuntime, testRuntime } from '../../test/runtime.js';
import { fixture, withConfig } from '../../test/support.js';
import { defaultTask, memoryFiles, pipeline } from '../index.js';

const runtime = await testRuntime();
const { texts, features } = expected;
const vocabulary = await fixture('tokenizers/uncased');
const [bare, sequence, token] = await Promise.all(
  ['bare', 'sequence', 'token'].map(async (head) => ({ ...vocabulary, ...(await fixture(`models/bert-${head}`)) })),
);
const open = (task, files) => pipeline(task, memoryFiles(files, 'tiny'), { runtime });
const embed = await open('feature-extraction', bare);
const classify = await open('text-classification', sequence);
const tooLong = 'hat '.repeat(40);

describe('feature-extraction', () => {
  const modules = (...kinds) =>
    JSON.stringify(kinds.map((kind) => ({ path: kind, type: `sentence_transformers.models.${kind}` })));

  test.each(Object.keys(features))(
    '%s pooling in a padded batch equals PyTorch on each text alone',
    async (pooling) => {
      const vectors = await embed(texts, { pooling });
      for (const index of texts.keys()) expectClose(vectors[index], features[pooling][index]);
    },
  );

  test.each([{ pooling_mode_cls_token: true, pooling_mode_mean_tokens: false }, { pooling_mode: 'cls' }])(
    'follows a sentence-transformers repository with %j',
    async (pooling) => {
      const sentences = await open('feature-extraction', {
        ...bare,
        'modules.json': modules('Transformer', 'Pooling', 'Normalize'),
        'Pooling/config.json': JSON.stringify(pooling),
        'sentence_bert_config.json': '{"max_seq_length": 5}',
      });
      const unit = features.cls[0].map((value) => value / Math.hypot(...features.cls[0]));
      expectClose(await sentences(texts[0]), unit);
      expectClose(await sentences(`${texts[0]} jeans`, { truncation: true }), unit);
      await expect(sentences(`${texts[0]} jeans`)).rejects.toThrow('6 tokens, but at most 5 fit');
    },
  );

  test('refuses a module that it would have to skip', async () => {
    await expect(open('feature-extraction', { ...bare, 'modules.json': modules('Dense') })).rejects.toThrow(
      'a Dense module',
    );
  });
});

describe('text-classification', () => {
  test('equals transformers on texts and pairs', async () => {
    const results = await classify([...texts, { text: texts[0], textPair: texts[1] }]);
    for (const [index, labels] of expected.labels.entries()) expectRecords(results[index], labels);
  });

  test.each([
    ['multi_label_classification', (logit) => 1 / (1 + Math.exp(-logit))],
    ['regression', (logit) => logit],
  ])('scores %s', async (problem_type, score) => {
    const other = await open('text-classification', withConfig(sequence, { problem_type }));
    expectRecords(
      await other(texts[0]),
      (await classify(texts[0])).map(({ label, logit }) => ({ label, score: score(logit) })),
    );
  });
});

test.each(Object.keys(expected.entities))(
  'token-classification with aggregation %s equals transformers',
  async (aggregation) => {
    const results = await (await open('token-classification', token))(texts, { aggregation });
    for (const [index, entities] of expected.entities[aggregation].entries()) {
      expectRecords(
        results[index],
        entities.map((entity) => ({ ...entity, text: texts[index].slice(entity.start, entity.end) })),
      );
    }
  },
);

test('entities are whole words by default', async () => {
  const tag = await open('token-classification', token);
  expectRecords(await tag(texts[3]), expected.entities.first[3]);
});

test('overlapping calls, on one model and on two, are right even beside one that is rejected', async () => {
  const refused = expect(embed([texts[0], tooLong])).rejects.toThrow(
    'Text 2 of 2: The text has 42 tokens, but at most 32 fit',
  );
  const [labels, batched, ...vectors] = await Promise.all([
    classify(texts[1]),
    embed(texts, { batchSize: 1 }),
    ...texts.map((text) => embed(text)),
  ]);
  await refused;
  expectRecords(labels, expected.labels[1]);
  for (const index of texts.keys())
    for (const results of [vectors, batched]) expectClose(results[index], features.mean[index]);
});

test('memory stays flat over lengths', async () => {
  const runtime = await privateRuntime();
  const embed = await pipeline('feature-extraction', memoryFiles(bare), { runtime });
  const sweep = async () => {
    for (let words = 0; words <= 30; words++) await embed(['hat '.repeat(words), 'jeans']);
    return runtime.stats();
  };
  // The first sweep records each length bucket, which holds its position ids.
  const { liveBytes, allocatedBytes } = await sweep();
  expect(await sweep()).toMatchObject({ liveBytes, allocatedBytes });
  embed.dispose();
  expect(runtime.stats().liveBytes).toBe(0);
});

test('reports progress, and stops between batches when aborted', async () => {
  const controller = new AbortController();
  const progress = [];
  const onProgress = (event) => progress.push(event) === 2 && controller.abort();
  await expect(embed(texts, { batchSize: 1, onProgress, signal: controller.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
  expect(progress).toEqual([1, 2].map((done) => ({ done, total: 4 })));
});

test('makes its own runtime when given none, and refuses calls once disposed', async () => {
  const own = await pipeline('feature-extraction', memoryFiles(bare));
  expectClose(await own(texts[0]), features.mean[0]);
  own.dispose();
  await expect(own(texts[0])).rejects.toThrow('disposed');
});

test('explains what it cannot do', async () => {
  expect(await embed([])).toEqual([]);
  expect(await defaultTask(memoryFiles(token))).toBe('token-classification');
  await expect(open('translation', bare)).rejects.toThrow('not one of feature-extraction');
  await expect(open('token-classification', sequence)).rejects.toThrow('no head for token-classification');
  await expect(embed(7)).rejects.toThrow('must be a string');
  await expect(embed('hat', { maxLength: 33 })).rejects.toThrow('from 1 to 32');
  await expect(embed('hat', { batchSize: 0 })).rejects.toThrow('batchSize');
  await expect(embed('hat', { pooling: 'last' })).rejects.toThrow('not one of cls');
  const mismatched = await open('feature-extraction', { ...bare, 'added_tokens.json': '{"scarf": 999}' });
  await expect(mismatched('scarf')).rejects.toThrow('id 999');
});
