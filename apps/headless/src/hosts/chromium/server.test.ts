import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { scratchFolders } from '../../../../../tests/support/scratch.js';
import { grantedFiles } from '../granted-files.js';
import { serve } from './server.js';

const folder = scratchFolders()();
for (const name of ['data', 'out']) mkdirSync(join(folder, name));
writeFileSync(join(folder, 'data/a b#.txt'), 'granted');
writeFileSync(join(folder, 'other.txt'), 'not granted');

let pieces = 0;
const failing = new ReadableStream({
  pull: (controller) =>
    pieces++ ? controller.error(new Error('the disk failed')) : controller.enqueue(new Uint8Array(4)),
});
const messages = [];
const server = await serve({
  task: { job: 'info', input: null, grants: {} },
  scripts: new Map(),
  files: new Map([
    ['data', grantedFiles({ location: join(folder, 'data') })],
    ['out', grantedFiles({ location: join(folder, 'out'), writable: true })],
    ['failing', { open: async () => ({ stream: failing }) }],
  ]),
  onMessage: (message) => void messages.push(message),
});
afterAll(() => server.close());

const file = (key, path, init) => fetch(`${server.url}files/${key}/${encodeURIComponent(path)}`, init);

test('serves a granted file with its size, and 404 for one that is missing', async () => {
  const response = await file('data', 'a b#.txt');
  expect([await response.text(), response.headers.get('File-Size')]).toEqual(['granted', '7']);
  expect((await file('data', 'missing')).status).toBe(404);
  expect((await file('ungranted', 'a b#.txt')).status).toBe(404);
});

test('listens on loopback, and answers nothing without the token', async () => {
  const { origin, hostname } = new URL(server.url);
  expect(hostname).toBe('127.0.0.1');
  for (const path of ['/', '/task', `/${'0'.repeat(32)}/task`]) expect((await fetch(origin + path)).status).toBe(403);
  expect((await fetch(`${server.url}task`)).status).toBe(200);
});

test('neither reads nor writes outside a grant', async () => {
  for (const path of ['../other.txt', 'x/../../other.txt', join(folder, 'other.txt')]) {
    expect(await (await file('data', path)).text()).toMatch(/is outside/);
    expect(await (await file('out', path, { method: 'PUT', body: 'x' })).text()).toMatch(/is outside/);
  }
  expect(readFileSync(join(folder, 'other.txt'), 'utf8')).toBe('not granted');
});

test('writes only where the grant allows it', async () => {
  expect(await (await file('data', 'new.txt', { method: 'PUT', body: 'x' })).text()).toMatch(/read-only/);
  expect((await file('out', 'deep/new.txt', { method: 'PUT', body: 'written' })).status).toBe(200);
  expect(readFileSync(join(folder, 'out/deep/new.txt'), 'utf8')).toBe('written');
  expect(readdirSync(join(folder, 'out/deep'))).toEqual(['new.txt']);
});

test('a file that fails midway ends the run with its cause', async () => {
  file('failing', 'any').catch(() => {});
  await expect.poll(() => messages).toEqual([{ kind: 'failure', message: 'the disk failed' }]);
});
