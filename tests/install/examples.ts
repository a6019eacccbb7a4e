import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { context } from 'esbuild';
import * as vite from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { root, run } from '../support/command.js';

const fixtures = join(root, 'packages/models/test/fixtures');
const { hidden_size: size } = JSON.parse(readFileSync(join(fixtures, 'models/bert-bare/config.json'), 'utf8'));

/** A hub on another origin, with one tiny model. */
async function startHub() {
  const folders = ['models/bert-bare', 'tokenizers/uncased'].map((folder) => join(fixtures, folder));
  const paths = new Map(folders.flatMap((folder) => readdirSync(folder).map((name) => [name, join(folder, name)])));
  const siblings = [...paths].map(([rfilename, path]) => ({ rfilename, size: statSync(path).size }));
  const hub = createServer(({ url }, response) => {
    hub.requests++;
    const path = paths.get(url.split('/').at(-1));
    response.setHeader('Access-Control-Allow-Origin', '*');
    response.end(path ? readFileSync(path) : JSON.stringify({ sha: 'a'.repeat(40), siblings }));
  });
  await once(hub.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(hub, { requests: 0 });
}

/** Runs `examples/` in Chromium, in the app that `getApp` gives, where the packed tarball is installed. */
export function testExamples(getApp) {
  let app;
  let browser;
  let hub;
  beforeAll(async () => {
    app = getApp();
    cpSync(join(root, 'examples'), app, { recursive: true });
    [browser, hub] = [await launchBrowser(), await startHub()];
  });
  afterAll(async () => {
    await browser?.close();
    hub?.close();
  });

  async function resultsAt(port, path = '', only = undefined) {
    const page = await browser.newPage();
    const query = new URLSearchParams({ model: 'shop/tiny', endpoint: `http://127.0.0.1:${hub.address().port}` });
    if (only) query.set('only', only);
    const crash = new Promise((_, reject) => page.on('pageerror', reject));
    await page.goto(`http://127.0.0.1:${port}/${path}?${query}`);
    await Promise.race([crash, page.waitForSelector('pre', { timeout: 120_000 })]);
    const results = JSON.parse(await page.$eval('pre', (pre) => pre.textContent));
    await page.close();
    return results;
  }

  const withModels = { severalModels: { meant: ['mug', 'bolt'], size }, inAWorker: 2 };
  const modelExamples = Object.keys(withModels).join();

  test('the examples type-check', async () => {
    const sources = readdirSync(join(root, 'examples')).filter((name) => name.endsWith('.ts'));
    const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'esnext', '--types', '@webgpu/types'];
    const types = ['--typeRoots', join(root, 'node_modules'), '--skipLibCheck'];
    expect(await run(join(root, 'node_modules/.bin/tsc'), [...options, ...types, ...sources], { cwd: app })).toBe('');
  });

  test('every example works under esbuild, and so does a page with no bundler', async () => {
    const entryPoints = ['main.ts', 'worker.ts'];
    const builder = await context({
      absWorkingDir: app,
      entryPoints,
      bundle: true,
      format: 'esm',
      outdir: '.',
      write: false,
    });
    const { port } = await builder.serve({ servedir: app, host: '127.0.0.1', port: 0 });
    try {
      const { keepDrawing, ...results } = await resultsAt(port);
      expect(results).toEqual({
        ownDevice: [0, 0, 1],
        customOperation: { value: expect.closeTo(100 + Math.LN2, 3), gradient: [0.5, 1] },
        loading: { first: 'AbortError', size },
        ...withModels,
      });
      expect(keepDrawing.corner).toBe(1);
      expect(new Set(keepDrawing.frames.filter((submitted) => submitted < 120)).size).toBeGreaterThan(2);

      hub.requests = 0;
      expect(await resultsAt(port, '', 'loading')).toMatchObject({ loading: { size } });
      expect(hub.requests).toBe(0);
      expect(await resultsAt(port, 'no-bundler.html')).toEqual({ square: [7, 10, 15, 22], meant: 'mug' });
    } finally {
      await builder.dispose();
    }
  });

  test("the models and the worker work under Vite's dev server, and in its build", async () => {
    const listen = { host: '127.0.0.1', port: 0 };
    const config = { root: app, configFile: false, logLevel: 'error', server: listen, preview: listen };
    const serve = [
      async () => (await vite.createServer(config)).listen(),
      async () => (await vite.build(config)) && vite.preview(config),
    ];
    for (const start of serve) {
      const server = await start();
      const results = await resultsAt(server.httpServer.address().port, '', modelExamples).finally(() =>
        server.close(),
      );
      expect(results).toEqual(withModels);
    }
  });
}
