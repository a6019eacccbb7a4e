import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolders } from '../../../../../tests/support/scratch.js';
import { findBrowser } from './find-browser.js';
import { flagSets } from './flags.js';
import { download, installBrowser } from './obtain-browser.js';

const scratch = scratchFolders();
const ignore = () => {};
afterEach(() => vi.unstubAllEnvs());

test('CHROME_PATH wins, and a wrong one is an error rather than a reason to download', async () => {
  vi.stubEnv('CHROME_PATH', process.execPath);
  expect(await findBrowser()).toBe(process.execPath);
  vi.stubEnv('CHROME_PATH', join(scratch(), 'chrome'));
  await expect(findBrowser()).rejects.toThrow(/CHROME_PATH is .*chrome, which is not a program/);
});

test('a source that fails is reported, and the next is tried', async () => {
  const notes = [];
  const unused = vi.fn();
  const sources = [
    () => Promise.reject(new Error('no network')),
    async () => undefined,
    async () => '/chromium',
    unused,
  ];
  expect(await installBrowser(sources, ({ text }) => void notes.push(text))).toBe('/chromium');
  expect(notes).toEqual(['no network']);
  expect(unused).not.toHaveBeenCalled();
});

test('when every source fails, the error ends with one command', async () => {
  await expect(installBrowser([async () => undefined], ignore)).rejects.toThrow(
    /CHROME_PATH.*\n {2}\S.* chrom|Chrome$/i,
  );
});

describe.runIf(process.platform === 'linux' && process.arch === 'x64')('the download', () => {
  const archiveOf = (script) =>
    zipSync({ 'chrome-linux64/chrome': [strToU8(`#!/bin/sh\n${script}\n`), { os: 3, attrs: 0o100755 * 2 ** 16 }] });

  async function mirror(status, body) {
    const server = createServer((_, response) => response.writeHead(status).end(body)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const cache = scratch();
    vi.stubEnv('PUPPETEER_DOWNLOAD_BASE_URL', `http://127.0.0.1:${server.address().port}`);
    vi.stubEnv('DEIXIS_CACHE', cache);
    vi.stubEnv('CHROME_PATH', '');
    return cache;
  }

  test('is found again on the next run', async () => {
    const cache = await mirror(200, archiveOf('echo Chrome'));
    const browser = await download(ignore);
    expect(browser.startsWith(cache)).toBe(true);
    vi.stubEnv('PATH', scratch());
    expect(await findBrowser()).toBe(browser);
  });

  test.each([
    ['a refusal', 404, '', /cannot be reached/],
    ['a cut archive', 200, archiveOf('echo Chrome').subarray(0, 60), /download of Chrome failed/],
    ['a browser that does not start', 200, archiveOf('exit 127'), /does not start/],
  ])('leaves nothing behind after %s', async (_, status, body, message) => {
    const cache = await mirror(status, body);
    await expect(download(ignore)).rejects.toThrow(message);
    expect(readdirSync(cache, { recursive: true })).toEqual(['browsers']);
  });
});

describe('flags', () => {
  test.each(['linux', 'darwin', 'win32'])('on %s try the GPU, then SwiftShader, and keep the sandbox', (platform) => {
    const [hardware, software] = flagSets({ platform, isRoot: false, mayHaveGpu: true });
    expect(hardware).toContain('--enable-gpu');
    expect(hardware.includes('--use-angle=vulkan')).toBe(platform === 'linux');
    expect(software).toContain('--use-webgpu-adapter=swiftshader');
    expect([...hardware, ...software]).not.toContain('--no-sandbox');
  });

  test('drop the sandbox for root, and skip Vulkan where there is no GPU', () => {
    const sets = flagSets({ platform: 'linux', isRoot: true, mayHaveGpu: false });
    expect(sets).toHaveLength(1);
    expect(sets[0]).toContain('--no-sandbox');
    expect(sets[0]).not.toContain('--use-angle=vulkan');
  });
});
