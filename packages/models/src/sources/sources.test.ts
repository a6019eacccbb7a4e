import { mkdir, mkdtemp, readdir, rm, utimes, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readJson, readText } from './files.js';
import { openModel } from './open.js';

const BODY = 'x'.repeat(100_000);
let hub = {};
let server = createServer();
let folder = '';
let endpoint = '';

/** A hub with one repository, whose file names the commit it came from. */
function answer(request, response) {
  const { pathname } = new URL(request.url, endpoint);
  hub.requests.push({ url: request.url, authorization: request.headers.authorization });
  if (pathname.startsWith('/api/models/shop/tiny/revision/')) {
    return response.end(
      JSON.stringify({ sha: hub.sha, siblings: [{ rfilename: 'sub/a.txt', size: BODY.length + 40 }] }),
    );
  }
  const sha = /^\/shop\/tiny\/resolve\/(\w+)\/sub\/a\.txt$/.exec(pathname)?.[1];
  if (pathname.endsWith('page.json')) return response.writeHead(200, { 'content-type': 'text/html' }).end('<p>');
  if (!sha) return response.writeHead(pathname.endsWith('broken.json') ? 500 : 404).end();
  if (hub.fault === 'cut') return response.write(BODY, () => response.destroy());
  if (hub.fault === 'stall') return response.write(BODY);
  response.end(hub.fault === 'short' ? BODY : sha + BODY);
}

beforeEach(async () => {
  hub = { sha: 'a'.repeat(40), requests: [] };
  folder = await mkdtemp(join(tmpdir(), 'deixis-'));
  server = createServer(answer);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  endpoint = `http://127.0.0.1:${server.address().port}`;
  vi.stubEnv('HF_ENDPOINT', `${endpoint}/`);
  vi.stubEnv('HF_TOKEN', 'made-up');
  vi.stubEnv('DEIXIS_CACHE', folder);
});

afterEach(async () => {
  vi.unstubAllEnvs();
  server.closeAllConnections();
  server.close();
  await rm(folder, { recursive: true });
});

const fetchFile = async (options = {}) => readText(await openModel('shop/tiny', options), 'sub/a.txt', options);

test('a second start asks the hub nothing, even about absent files', async () => {
  const progress = [];
  expect(await fetchFile({ onProgress: (event) => progress.push(event) })).toBe(hub.sha + BODY);
  expect(progress).toContainEqual({ file: 'sub/a.txt', phase: 'download', loaded: 100_040, total: 100_040 });
  expect(hub.requests.map(({ authorization }) => authorization)).toEqual(['Bearer made-up', 'Bearer made-up']);
  expect(await fetchFile()).toBe(hub.sha + BODY);
  expect(await readText(await openModel('shop/tiny'), 'absent.txt')).toBeUndefined();
  expect(hub.requests).toHaveLength(2);
});

test('a revision stays at its commit until it is refreshed', async () => {
  await fetchFile();
  hub.sha = 'b'.repeat(40);
  expect(await fetchFile()).toMatch(/^a{40}/);
  expect(await fetchFile({ revision: 'refs/pr/1' })).toMatch(/^b{40}/);
  expect(hub.requests[2].url).toContain('/revision/refs%2Fpr%2F1');
  expect(await fetchFile({ refresh: true })).toMatch(/^b{40}/);
  expect(await fetchFile()).toMatch(/^b{40}/);
});

test.each(['cut', 'short', 'stall'])('a %s download leaves nothing in the cache', async (fault) => {
  hub.fault = fault;
  const controller = new AbortController();
  const onProgress = () => fault === 'stall' && controller.abort(new Error('Stopped'));
  await expect(fetchFile({ signal: controller.signal, onProgress })).rejects.toThrow(
    fault === 'stall' ? 'Stopped' : 'Cannot download sub/a.txt of shop/tiny',
  );
  expect((await readdir(folder, { recursive: true })).filter((path) => path.includes('a.txt'))).toEqual([]);
  hub.fault = undefined;
  expect(await fetchFile()).toBe(hub.sha + BODY);
});

test('what a killed download left behind is cleared by a later one', async () => {
  const parent = join(folder, 'models/v1', encodeURIComponent(new URL(endpoint).host), 'shop%2Ftiny', hub.sha, 'sub');
  await mkdir(parent, { recursive: true });
  for (const name of ['old', 'running']) await writeFile(join(parent, `a.txt.${name}.partial`), BODY);
  await utimes(join(parent, 'a.txt.old.partial'), 0, 0);
  await fetchFile();
  expect((await readdir(parent)).sort()).toEqual(['a.txt', 'a.txt.running.partial']);
});

test('overlapping first downloads both succeed', async () => {
  expect(await Promise.all([fetchFile(), fetchFile()])).toEqual([hub.sha + BODY, hub.sha + BODY]);
});

test("a URL keeps its query, gets no token, and a server's front page is no file", async () => {
  const files = await openModel(`${endpoint}/shop/tiny/resolve/abc?key=1`);
  expect(await readText(files, 'sub/a.txt')).toBe(`abc${BODY}`);
  expect(hub.requests).toEqual([{ url: '/shop/tiny/resolve/abc/sub/a.txt?key=1', authorization: undefined }]);
  expect(await readJson(files, 'absent.json')).toBeUndefined();
  expect(await readJson(files, 'page.json')).toBeUndefined();
  await expect(readJson(files, 'broken.json')).rejects.toThrow('status 500');
});

test('a folder is read by path or URL, and never left', async () => {
  await writeFile(join(folder, 'config.json'), '\ufeff{"a": 1}\r\n');
  for (const source of [folder, pathToFileURL(folder)]) {
    const files = await openModel(source);
    expect(await readJson(files, 'config.json')).toEqual({ a: 1 });
    expect(await readJson(files, 'absent/config.json')).toBeUndefined();
    for (const path of ['../config.json', '/config.json', '..\\config.json']) {
      await expect(files.open(path)).rejects.toThrow("not a path inside the model's folder");
    }
  }
  await expect(openModel(join(folder, 'config.json'))).rejects.toThrow("name the model's folder");
});

test('a wrong name is explained', async () => {
  await expect(openModel('shop/absent')).rejects.toThrow('status 404 for shop/absent');
  await expect(openModel('./no/such/folder')).rejects.toThrow('neither a folder nor a hub name');
  await expect(openModel('shop/tiny', { token: 'two\nlines' })).rejects.toThrow(/^The hub token has/);
  await expect(openModel('')).rejects.toThrow('Name a model');
});
