import fc from 'fast-check';
import { expect, test } from 'vitest';
import { privateRuntime, testRuntime } from '../../test/runtime.js';
import { fixture, parse, withConfig } from '../../test/support.js';
import { generate } from '../generation/generate.js';
import { TextStream } from '../generation/text-stream.js';
import { memoryFiles } from '../sources/files.js';
import { defaultTask, pipeline } from './pipeline.js';

const runtime = await testRuntime();
const contents = { ...(await fixture('tokenizers/byte-level')), ...(await fixture('models/gpt2')) };
const runs = parse(contents['greedy.json']);
const [{ prompt, promptIds, ids }] = runs;
const open = (runtime, files = contents) => pipeline('text-generation', memoryFiles(files), { runtime });
const write = await open(runtime);

test('greedy text equals PyTorch, whole and streamed', async () => {
  const streamed = runs.map(() => '');
  const onText = (piece, index) => {
    streamed[index] += piece;
  };
  const results = await write(
    runs.map(({ prompt }) => prompt),
    { maxNewTokens: 24, onText },
  );
  expect(results).toEqual(runs.map(({ text, ids }) => ({ text, ids, finishReason: 'length' })));
  expect(streamed).toEqual(runs.map(({ text }) => text));
  expect(await defaultTask(memoryFiles(contents))).toBe('text-generation');
});

test('calls may overlap', async () => {
  const results = await Promise.all(runs.map(({ prompt }) => write(prompt, { maxNewTokens: 6 })));
  expect(results.map(({ ids }) => ids)).toEqual(runs.map(({ ids }) => ids.slice(0, 6)));
});

test('it stops at the end of the text', async () => {
  const brief = await open(runtime, withConfig(contents, { eos_token_id: ids[3] }));
  expect(await brief(prompt)).toMatchObject({ ids: ids.slice(0, 3), finishReason: 'end' });
});

test('a seed repeats its draws', async () => {
  const drawn = async (options) => (await write(prompt, { maxNewTokens: 12, ...options })).ids;
  const first = await drawn({ topP: 0.95, seed: 1 });
  expect(await drawn({ topP: 0.95, seed: 1 })).toEqual(first);
  expect(await drawn({ topP: 0.95, seed: 2 })).not.toEqual(first);
  expect(await drawn({ temperature: 50 })).not.toEqual(await drawn({ temperature: 50 }));
  expect(await drawn({ topK: 1 })).toEqual(ids.slice(0, 12));
});

test('the window is 72 tokens', async () => {
  await expect(write(prompt, { maxNewTokens: 52 })).rejects.toThrow(/21 tokens, and 52 more .* window of 72/);
  await expect(write('~'.repeat(72))).rejects.toThrow(/window of 72/);
  expect((await write('~'.repeat(70))).ids).toHaveLength(2);
  const cut = await write(`~~~${prompt}`, { maxNewTokens: 51, truncation: true });
  expect(cut.ids.slice(0, 24)).toEqual(ids);
  expect(cut.ids).toHaveLength(51);
});

test.each([
  [{ temperature: -1 }, /temperature must be/],
  [{ topK: 0 }, /topK must be/],
  [{ topP: 1.5 }, /topP must be/],
  [{ seed: 0.5 }, /seed must be/],
  [{ maxNewTokens: 0 }, /maxNewTokens must be/],
])('%j is refused', (options, message) => expect(write(prompt, options)).rejects.toThrow(message));

test.each(['thread-per-query', 'split-keys'])(
  'with %s, a warm step creates nothing, and an abort leaks nothing',
  async (decodeAttention) => {
    const runtime = await privateRuntime();
    runtime.variants = { decodeAttention };
    const write = await open(runtime);
    const { liveBytes } = runtime.stats();

    // It crosses 64 keys, where a second split begins.
    const created = [];
    for await (const _ of generate(write.model, promptIds, { maxNewTokens: 48 })) {
      const { buffers, bindGroups, pipelines } = runtime.stats();
      created.push({ buffers, bindGroups, pipelines });
    }
    expect(created).toHaveLength(48);
    expect(created.at(-1)).toEqual(created[3]);

    const controller = new AbortController();
    const onText = () => controller.abort(new Error('Enough.'));
    await expect(write(prompt, { signal: controller.signal, onText })).rejects.toThrow('Enough.');
    expect(runtime.stats().liveBytes).toBe(liveBytes);
    await expect(write(prompt, { onText: write.dispose })).rejects.toThrow(/has been disposed/);
    expect(runtime.stats().liveBytes).toBe(0);
  },
);

test('a stream never splits a character', () => {
  const { tokenizer } = write;
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(' ', '.', '那', '👍', '\ufeff'), fc.string({ unit: 'binary', maxLength: 1 })),
  });
  const check = (before, after) => {
    const stream = new TextStream(tokenizer, tokenizer.tokenize(before));
    const pieces = tokenizer.tokenize(after).map((id) => stream.push(id));
    expect(pieces.join('') + stream.rest()).toBe(after);
    if (!after.endsWith('\ufffd')) expect(stream.rest()).toBe('');
  };
  fc.assert(fc.property(text, text, check), { seed: 1 });
});
