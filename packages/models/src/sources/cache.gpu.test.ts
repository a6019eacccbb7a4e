import { afterAll, expect, test, vi } from 'vitest';
import { readText } from './files.js';
import { openModel } from './open.js';

// It needs no GPU, but this is the suite that runs in a browser, where the cache is the Cache API.
const inBrowser = typeof caches !== 'undefined';
const cache = `${inBrowser ? '' : '.cache/'}test-${crypto.randomUUID()}`;

afterAll(async () => {
  vi.unstubAllGlobals();
  if (inBrowser) await caches.delete(cache);
  else await process.getBuiltinModule('node:fs/promises').rm(cache, { recursive: true });
});

test("the platform's cache keeps whole downloads only, and then serves them offline", async () => {
  const listing = JSON.stringify({ sha: 'a'.repeat(40), siblings: [{ rfilename: 'a.txt', size: 5 }] });
  const answers = [listing, 'who', 'whole'];
  vi.stubGlobal('fetch', async () => new Response(answers.shift() ?? expect.fail('went online')));
  const read = async () => readText(await openModel('shop/tiny', { cache }), 'a.txt');
  await expect(read()).rejects.toThrow('Cannot download a.txt of shop/tiny');
  expect(await read()).toBe('whole');
  expect(await read()).toBe('whole');
});
