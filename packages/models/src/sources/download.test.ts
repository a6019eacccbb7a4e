import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { readFile } from './files.js';
import { openModel } from './open.js';

const PART = 2 ** 24;
// Its period does not divide a part, so a misplaced piece shows.
const BODY = Buffer.alloc(2 * PART + 1000, 'abcdefg');
const digest = (bytes) => createHash('sha1').update(bytes).digest('hex');
let hub;
let store;
let cache;

async function listen(answer) {
  const server = createServer((request, response) => {
    server.requests.push(request.headers);
    const refusal = server.refusals.shift();
    if (refusal) response.writeHead(...refusal).end();
    else answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}`, requests: [], refusals: [] });
}

/** As on the hub, a renamed model redirects within the host, and a large file to a store on another. */
function answerAsHub({ url }, response) {
  if (url.includes('/old/')) response.writeHead(307, { location: url.replace('/old/', '/tiny/') }).end();
  else if (url.includes('/resolve/')) response.writeHead(302, { location: `${store.url}/blob` }).end();
  else response.end(JSON.stringify({ sha: 'a'.repeat(40), siblings: [{ rfilename: 'big', size: BODY.length }] }));
}

function answerAsStore({ headers }, response) {
  const start = store.ignoresRanges ? 0 : Number(/\d+/.exec(headers.range ?? '0'));
  response.writeHead(start ? 206 : 200);
  const end = store.cuts?.shift();
  if (end) response.write(BODY.subarray(start, end), () => response.socket.end());
  else response.end(BODY.subarray(start));
}

beforeEach(async () => {
  [hub, store] = [await listen(answerAsHub), await listen(answerAsStore)];
  cache = await mkdtemp(join(tmpdir(), 'deixis-'));
});

afterEach(async () => {
  for (const server of [hub, store]) server.close().closeAllConnections();
  await rm(cache, { recursive: true });
});

const open = (options, name = 'shop/tiny') =>
  openModel(name, { endpoint: hub.url, token: 'made-up', cache, ...options });
const fetchDigest = async (options = {}, name = undefined) =>
  readFile(await open(options, name), 'big', options, async (stream) => digest(await new Response(stream).bytes()));
const ranges = () => store.requests.map(({ range }) => range);

test('redirects are followed, the token stays with the hub, and the second start is offline', async () => {
  expect(await fetchDigest({}, 'shop/old')).toBe(digest(BODY));
  expect(await fetchDigest({}, 'shop/old')).toBe(digest(BODY));
  expect(hub.requests.map(({ authorization }) => authorization)).toEqual(Array(4).fill('Bearer made-up'));
  expect(store.requests.map(({ authorization }) => authorization)).toEqual([undefined]);
});

test('a cut download goes on from its last whole part, by itself and in a later call', async () => {
  store.cuts = [1.75 * PART, 1.5 * PART];
  await expect(fetchDigest()).rejects.toThrow('Cannot download big of shop/tiny');
  const progress = [];
  expect(await fetchDigest({ onProgress: (event) => progress.push(event) })).toBe(digest(BODY));
  expect(ranges()).toEqual([undefined, `bytes=${PART}-`, `bytes=${PART}-`]);
  expect(progress[0].loaded).toBeGreaterThan(PART);
  expect(progress).toContainEqual({ file: 'big', phase: 'download', loaded: BODY.length, total: BODY.length });
});

test('an aborted download resumes rightly from a server that ignores ranges', async () => {
  const controller = new AbortController();
  const onProgress = ({ loaded }) => loaded > 1.5 * PART && controller.abort(new Error('Stopped'));
  await expect(fetchDigest({ signal: controller.signal, onProgress })).rejects.toThrow('Stopped');
  store.ignoresRanges = true;
  expect(await fetchDigest()).toBe(digest(BODY));
  expect(ranges()).toEqual([undefined, `bytes=${PART}-`]);
});

test('a short rate limit is waited out, a long one is explained, and a wait can be aborted', async () => {
  const limited = (seconds) => [429, { ratelimit: `"api";r=0;t=${seconds}` }];
  hub.refusals = [limited(200)];
  await expect(open()).rejects.toThrow('Try again in 200 s');
  hub.refusals = [limited(50)];
  await expect(open({ signal: AbortSignal.timeout(100) })).rejects.toThrow(/timeout/);
  hub.refusals = [limited(0), [503, { 'retry-after': '0' }]];
  expect((await open()).name).toBe('shop/tiny');
  expect(hub.refusals).toEqual([]);
});

test.each([
  [401, 'RepoNotFound', 'Check the name'],
  [401, 'GatedRepo', 'accept its terms'],
  [404, 'RevisionNotFound', 'no such branch'],
])('status %i with %s is explained, not retried and not cached', async (status, code, advice) => {
  hub.refusals = [[status, { 'x-error-code': code }]];
  await expect(open()).rejects.toThrow(advice);
  expect(hub.requests).toHaveLength(1);
  expect((await open()).name).toBe('shop/tiny');
});
