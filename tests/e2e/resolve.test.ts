import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import example from '../../apps/headless/example/shop.json';
import { deixis, deixisJson, failure, hosts } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();

const jeans = {
  objects: [
    { id: 1, description: 'light blue jeans', box: [40, 300, 90, 240] },
    { id: 'sku-7', description: 'black jeans', box: [400, 300, 90, 240] },
  ],
  messages: [{ role: 'assistant', content: 'These two are on sale.', objects: [1, 'sku-7'] }],
};

function save(content, folder = scratch()) {
  const path = join(folder, 'talk.json');
  writeFileSync(path, content.messages ? JSON.stringify(content) : content);
  return path;
}

describe('the shipped resolver', () => {
  test('finds the example ambiguous, and then clear', async () => {
    const [, first, second] = (await deixis(['resolve'])).split(/^user +(?:How|The)/m);
    const ids = (text) => [...text.matchAll(/ id (\d+)/g)].map(([, id]) => Number(id)).sort();
    expect([/Ambiguous|Clear/.exec(first)[0], ids(first)]).toEqual(['Ambiguous', [1, 2]]);
    expect([/Ambiguous|Clear/.exec(second)[0], ids(second)]).toEqual(['Clear', [2]]);
  });

  test('answers --say on a file, with ids and boxes as they were given', async () => {
    const answer = await deixisJson(['resolve', save(jeans), '--say', 'How much are the black jeans?']);
    expect(answer).toMatchObject({
      ambiguous: false,
      candidates: [],
      referents: [{ id: 'sku-7', box: [400, 300, 90, 240] }],
    });
  });
});

test('both hosts give one answer and one picture for the example', async () => {
  const folder = scratch();
  const answers = [];
  for (const host of hosts)
    answers.push(await deixisJson(['resolve', '--host', host, '--out', join(folder, `${host}.png`)]));
  expect(answers[0].scores.map(({ id }) => id)).toEqual(example.objects.map(({ id }) => id));
  expect(answers[1].ambiguity).toBeCloseTo(answers[0].ambiguity, 3);
  for (const [index, { referent }] of answers[0].scores.entries())
    expect(answers[1].scores[index].referent).toBeCloseTo(referent, 3);
  expect(readFileSync(join(folder, 'node.png')).equals(readFileSync(join(folder, 'chromium.png')))).toBe(true);
});

test('the image is found beside the file, and is never overwritten', async () => {
  const folder = scratch();
  await sharp({ create: { width: 700, height: 600, channels: 3, background: '#fff' } }).toFile(
    join(folder, 'shop.png'),
  );
  const args = ['resolve', save({ ...jeans, image: 'shop.png' }, folder), '--say', 'The black ones.', '--out'];
  await deixis([...args, join(folder, 'answer.png')]);
  expect((await sharp(join(folder, 'answer.png')).metadata()).width).toBe(700);
  expect(await failure([...args, join(folder, 'shop.png')])).toMatch(/would overwrite/);
  expect(readdirSync(folder)).toEqual(['answer.png', 'shop.png', 'talk.json']);
});

test('a file saved on Windows, on standard input, reads as the clean one', async () => {
  const say = ['--say', 'That pair \x1b[31m<b>please'];
  const input = `\ufeff${JSON.stringify(jeans, null, 2).replaceAll('\n', '\r\n')}`;
  const printed = await deixis(['resolve', '-', ...say], { input });
  expect(printed).toBe(await deixis(['resolve', save(jeans), ...say]));
  expect(printed).toContain('That pair \\u001b[31m<b>please');
});

test.each([
  ['broken JSON', '{\n"objects": [],\n}', /talk\.json is not valid JSON: .* line 3/],
  ['UTF-16', Buffer.from('\ufeff{}', 'utf16le'), /talk\.json is not UTF-8/],
  ['no user message', jeans, /talk\.json: messages: there is no user message/],
  [
    'an unknown id',
    { ...jeans, messages: [{ role: 'user', content: 'Hi', objects: [9] }] },
    /messages\[0\]\.objects\[0\]/,
  ],
])('%s is named', async (_, content, message) => {
  expect(await failure(['resolve', save(content), '--host', 'node'])).toMatch(message);
});

test.each([
  [['shop.jpg'], /shop\.jpg is a picture/],
  [['--detector', 'shipped'], /--detector describes objects that have only a box/],
])('%j is refused', async (args, message) => {
  expect(await failure(['resolve', ...args])).toMatch(message);
});
