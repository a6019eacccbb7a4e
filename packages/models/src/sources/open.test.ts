import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { checkpointName, readText } from './files.js';
import { openModel } from './open.js';

const names = ['my run.pth', 'config.json', 'model.safetensors'];
const folder = await mkdtemp(join(tmpdir(), 'deixis-'));
await mkdir(join(folder, 'folder.ckpt'));
for (const name of [...names, 'folder.ckpt/model.safetensors']) await writeFile(join(folder, name), name);

const server = createServer(({ url }, response) => {
  const name = decodeURIComponent(url.split('?')[0].split('/').at(-1));
  const listing = { sha: 'a'.repeat(40), siblings: names.map((rfilename) => ({ rfilename })) };
  response.end(url.startsWith('/api/') ? JSON.stringify(listing) : name);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const endpoint = `http://127.0.0.1:${server.address().port}`;
const options = { endpoint, cache: join(folder, 'cache') };

afterAll(async () => {
  server.close().closeAllConnections();
  await rm(folder, { recursive: true });
});

test.each([
  ['a path', join(folder, 'my run.pth')],
  ['a file URL', pathToFileURL(join(folder, 'my run.pth'))],
  ['a URL', `${endpoint}/models/my%20run.pth?download=1`],
  ['a hub name', 'shop/tiny/my run.pth'],
])('a checkpoint named by %s comes with its config, and with no other weights', async (_, source) => {
  const files = await openModel(source, options);
  expect(checkpointName(files.name)).toBe('my run.pth');
  expect(await Promise.all(names.map((name) => readText(files, name)))).toEqual([names[0], names[1], undefined]);
});

test('a folder may be named as a checkpoint is', async () => {
  expect(await readText(await openModel(join(folder, 'folder.ckpt')), 'model.safetensors')).toBeDefined();
});

test('a missing checkpoint is not taken for a hub name', async () => {
  await expect(openModel('missing.pth', options)).rejects.toThrow('"missing.pth" is neither a file nor a hub name');
  await expect(openModel('packages/missing.pth', options)).rejects.toThrow('is neither a file nor a hub name');
});
