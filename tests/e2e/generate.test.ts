import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import runs from '../../packages/models/test/fixtures/models/gpt2/greedy.json';
import { deixis, deixisJson, failure, root } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const model = scratchFolders()();
for (const part of ['tokenizers/byte-level', 'models/gpt2']) {
  cpSync(join(root, 'packages/models/test/fixtures', part), model, { recursive: true });
}
const [{ prompt, text, ids }] = runs;
const generate = (count, host) => ['generate', '--model', model, '--max-new-tokens', `${count}`, '--host', host];

test('generate prints what PyTorch generates', async () => {
  expect(await deixis([...generate(24, 'chromium'), prompt])).toBe(`${prompt}${text}\n`);
});

test('generate reads a prompt as an editor saves it, and prints JSON', async () => {
  const result = await deixisJson(generate(24, 'node'), { input: `\ufeff${prompt}\r\n` });
  expect(result).toEqual({ prompt, text, ids, finishReason: 'length' });
});

test('generate refuses to pass the window', async () => {
  expect(await failure([...generate(52, 'node'), prompt])).toMatch(/window of 72/);
});
