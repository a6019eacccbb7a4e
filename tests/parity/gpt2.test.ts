import { loadTokenizer, openModel, pipeline } from '@deixis/models';
import { afterAll, expect, test } from 'vitest';
import { expectClose } from '../../packages/models/test/compare.js';
import { testRuntime } from '../../packages/models/test/runtime.js';
import expected from './fixtures/gpt2.json';

// On default limits, the 154 MB word table takes two pages.
const runtime = await testRuntime();
const files = await openModel(expected.name);
const write = await pipeline('text-generation', files, { runtime });
afterAll(() => write.dispose());

const everything = process.env.PARITY === 'all';

test("GPT-2's token ids equal Python's, with or without tokenizer.json", async () => {
  const older = { name: files.name, open: async (path) => (path === 'tokenizer.json' ? undefined : files.open(path)) };
  for (const tokenizer of [write.tokenizer, await loadTokenizer(older)]) {
    for (const { text, ids } of expected.encodings) {
      expect(tokenizer.encode(text).ids, text).toEqual(ids);
      expect(tokenizer.decode(ids)).toBe(text);
    }
  }
});

test("GPT-2's logits equal PyTorch's", async () => {
  const [{ promptIds }] = expected.runs;
  const inputIds = runtime.tensor(Int32Array.from(promptIds), [1, promptIds.length]);
  const logits = await write.model.forward({ inputIds }, { logitsToKeep: 1 }).logits.read();
  const error = expectClose(
    logits.filter((_, index) => index % expected.stride === 0),
    expected.logits,
  );
  console.log(`gpt2, logits: relative error ${error.toExponential(1)}`);
  expect(write.model.unmatched).toEqual([]);
});

test.each(expected.runs.slice(0, everything ? undefined : 1))(
  "GPT-2's greedy output equals PyTorch's after $prompt",
  async ({ prompt, ids, text }) => {
    const maxNewTokens = everything ? ids.length : 8;
    const result = await write(prompt, { maxNewTokens });
    expect(result.ids).toEqual(ids.slice(0, maxNewTokens));
    expect(result.text).toBe(everything ? text : text.slice(0, result.text.length));
  },
);
