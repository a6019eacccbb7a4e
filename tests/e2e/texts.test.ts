import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { expectClose, expectRecords } from '../../packages/models/test/compare.js';
import expected from '../../packages/models/test/fixtures/pipelines.json';
import { bin, deixis, deixisJson, failure, hosts, root, start } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();
const { texts } = expected;

const [bare, sequence, token] = ['bare', 'sequence', 'token'].map((head) => {
  const folder = scratch();
  for (const part of ['tokenizers/uncased', `models/bert-${head}`]) {
    cpSync(join(root, 'packages/models/test/fixtures', part), folder, { recursive: true });
  }
  return folder;
});

/** A hub on loopback that holds the bare model. With `stall`, the weights never finish arriving. */
async function mockHub({ stall = false } = {}) {
  const siblings = readdirSync(bare).map((rfilename) => ({ rfilename }));
  const server = createServer(({ url }, response) => {
    if (url.startsWith('/api/')) return response.end(JSON.stringify({ sha: 'a'.repeat(40), siblings }));
    const bytes = readFileSync(join(bare, basename(url)));
    return stall && url.endsWith('model.safetensors') ? response.write(bytes.subarray(0, 100)) : response.end(bytes);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return {
    close,
    env: { HF_ENDPOINT: `http://127.0.0.1:${server.address().port}`, HF_TOKEN: '', DEIXIS_CACHE: scratch() },
  };
}

describe.each(hosts)('in %s', (host) => {
  test('embed equals PyTorch', async () => {
    const rows = await deixisJson(['embed', ...texts, '--model', bare, '--pooling', 'cls', '--host', host]);
    expect(rows.map(({ text }) => text)).toEqual(texts);
    for (const [index, { embedding }] of rows.entries()) expectClose(embedding, expected.features.cls[index]);
  });

  test('classify equals transformers', async () => {
    const rows = await deixisJson(['classify', ...texts, '--model', sequence, '--host', host]);
    expect(rows).toHaveLength(texts.length);
    for (const [index, { labels }] of rows.entries()) expectRecords(labels, expected.labels[index]);
  });

  test('a hub model is cached, so that the other host then has it offline', async () => {
    const { env, close } = await mockHub();
    const args = ['embed', texts[0], '--model', 'shop/tiny', '--host'];
    await deixis([...args, host], { env });
    close();
    const [{ embedding }] = await deixisJson([...args, hosts.find((other) => other !== host)], { env });
    expectClose(embedding, expected.features.mean[0]);
  });

  test.skipIf(process.platform === 'win32')('Ctrl-C during a download leaves no part of the file', async () => {
    const { env } = await mockHub({ stall: true });
    const partial = () =>
      readdirSync(env.DEIXIS_CACHE, { recursive: true }).filter((path) => path.includes('model.safetensors'));
    const { child, ended } = start(process.execPath, [bin, 'embed', 'hat', '--model', 'shop/tiny', '--host', host], {
      env,
    });
    await expect.poll(partial, { timeout: 60_000 }).toHaveLength(1);
    child.kill('SIGINT');
    expect((await ended).status).toBe(130);
    await expect.poll(partial, { timeout: 10_000 }).toEqual([]);
  });

  test('a model that cannot be loaded is one plain message', async () => {
    expect(await failure(['embed', 'hat', '--model', scratch(), '--host', host])).toMatch(
      /^deixis: .*config\.json.*\n$/,
    );
  });
});

test('classify finds entities with a token classifier', async () => {
  const [{ entities }] = await deixisJson(['classify', texts[1], '--model', token]);
  expectRecords(entities, expected.entities.simple[1]);
});

test('a long file saved on Windows gives one row a line, in order', async () => {
  const file = join(scratch(), 'texts.txt');
  writeFileSync(file, `\ufeff${`${texts[0]}\r\n\r\n${texts[1]} \r\n`.repeat(300)}`);
  const rows = await deixisJson(['embed', '--file', file, '--model', bare]);
  expect(rows).toHaveLength(600);
  for (const [index, { text, embedding }] of rows.entries()) {
    expect(text).toBe(texts[index % 2]);
    expectClose(embedding, expected.features.mean[index % 2]);
  }
});

test('texts come from standard input, and print as inert text', async () => {
  const printed = await deixis(['classify', '--model', sequence], { input: 'red \x1b[2J hat\n' });
  expect(printed).toMatch(/^red \\u001b\[2J hat\n +\d+\.\d% +\S/);
});

test('a text beyond the window fails unless --truncate is given', async () => {
  const args = ['embed', 'hat', 'hat '.repeat(100), '--model', bare];
  expect(await failure(args)).toMatch(/Text 2 of 2.*--truncate/);
  expect(await deixisJson([...args, '--truncate'])).toHaveLength(2);
});
