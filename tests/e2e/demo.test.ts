import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { bin, deixis, failure, root, start } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();
let server;
let url;
let browser;
let page;

function freePort() {
  return new Promise((resolve) => {
    const probe = createServer().listen(0, '127.0.0.1', () => {
      const { port } = probe.address();
      probe.close(() => resolve(String(port)));
    });
  });
}

const texts = (selector) => page.$$eval(selector, (found) => found.map(({ textContent }) => textContent));
const until = (check) => vi.waitFor(check, { timeout: 90_000, interval: 100 });

/** `SCREENSHOTS=FOLDER` keeps pictures to look at. */
async function screenshot(name, options = { fullPage: true }) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), ...options });
}

async function say(words) {
  const before = (await texts('#messages p')).length;
  await page.keyboard.type(`${words}\n`);
  await until(async () => expect(await texts('#messages p')).toHaveLength(before + 2));
  return (await texts('#messages p')).at(-1);
}

async function openFiles(...paths) {
  await (await page.$('#files')).uploadFile(...paths);
}

beforeAll(async () => {
  server = start(process.execPath, [bin, 'demo', '--no-open', '--json', '--port', await freePort()]);
  browser = await launchBrowser();
  url = await until(() => JSON.parse(server.output.stdout).url);
  page = await browser.newPage();
  await page.setViewport({ width: 1200, height: 640 });
  await page.goto(url);
  await until(async () => expect(await texts('#status')).toEqual(['Ready.']));
});

afterAll(async () => {
  server?.child.kill();
  await browser?.close();
});

test('by keyboard alone, an ambiguous message gets a question, and its answer one object', async () => {
  for (let tabs = 0; (await page.evaluate(() => document.activeElement.id)) !== 'text'; tabs++) {
    expect(tabs).toBeLessThan(12);
    await page.keyboard.press('Tab');
  }
  expect(await say('How much is that jacket?')).toBe('Which one do you mean: the red jacket or the green jacket?');
  expect(await texts('#objects .boxed.candidate')).toHaveLength(2);
  expect(await say('The green one.')).toBe('You mean the green jacket.');
  expect(await texts('#objects .boxed.referent')).toEqual([expect.stringMatching(/^green jacket \d+%$/)]);
  expect(await say('And the sweater?')).toBe('Which one do you mean: the yellow sweater or the grey sweater?');
  expect((await texts('#adapter, #status')).join()).toMatch(/SwiftShader.*software adapter,Answered in \d+ ms/i);
  await screenshot('demo', {});
});

test('the benchmarks show a roofline and the peers', async () => {
  await page.locator('#filter').fill('call matmul 16x384x1536');
  await page.keyboard.press('Enter');
  await until(async () => expect(await texts('#bench-status')).toEqual(['Done.']));
  const report = await (await page.$('#report')).contentFrame();
  await report.waitForSelector('svg circle');
  const timed = await report.$$eval('tr:has(.bar) td:first-child', (cells) => cells.map((cell) => cell.textContent));
  expect(timed.join()).toMatch(/deixis.*jax-js.*tfjs.*onnxruntime/);
  await screenshot('benchmarks');
});

test("it fits a phone's width", async () => {
  await page.setViewport({ width: 360, height: 740 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  await screenshot('phone');
});

test("a user's files open, their markup stays text, and a bad one changes nothing", async () => {
  const folder = scratch();
  const description = '<img src=x onerror="document.title=1"> mug';
  const conversation = {
    objects: [
      { id: 1, description, box: [10, 10, 100, 100] },
      { id: 2, description: 'red kettle' },
    ],
    messages: [{ role: 'user', content: 'Pass me the mug.' }],
  };
  writeFileSync(join(folder, 'talk.json'), `\ufeff${JSON.stringify(conversation)}`);
  await openFiles(join(folder, 'talk.json'), join(root, 'docs/demo.png'));
  await until(async () =>
    expect(await texts('#messages p')).toEqual(['Pass me the mug.', `You mean the ${description}.`]),
  );
  expect(await texts('#objects .boxed')).toEqual([expect.stringContaining(description)]);
  expect(await page.$$('#talk img')).toHaveLength(1);

  writeFileSync(join(folder, 'twice.json'), JSON.stringify({ ...conversation, objects: [{ id: 1 }, { id: 1 }] }));
  writeFileSync(join(folder, 'broken.png'), 'no picture');
  for (const [name, message] of [
    ['twice.json', /twice\.json: .*objects\[1\]/],
    ['broken.png', /cannot read that picture/],
  ]) {
    await openFiles(join(folder, name));
    await until(async () => expect((await texts('#problem'))[0]).toMatch(message));
    expect(await texts('#messages p')).toHaveLength(2);
  }
});

test('a browser with no WebGPU is told what to do', async () => {
  await page.evaluateOnNewDocument(() => delete Navigator.prototype.gpu);
  await page.reload();
  await page.waitForSelector('#no-webgpu', { visible: true });
  expect((await texts('#no-webgpu'))[0]).toMatch(/WebGPU is not available here.*chrome:\/\/gpu/s);
  await screenshot('no-webgpu');
});

test('--out writes the site, and spares a folder that holds something else', async () => {
  const out = scratch();
  await deixis(['demo', '--out', out, '--no-peers']);
  expect(readFileSync(join(out, 'index.html'), 'utf8')).toBe(await (await fetch(url)).text());
  expect(['weights/model.safetensors', 'static/app/main.js'].every((path) => existsSync(join(out, path)))).toBe(true);
  expect(await failure(['demo', '--out', join(out, 'weights')])).toContain('has other files in it');
  expect(await failure(['demo', '--no-open', '--no-peers', '--port', new URL(url).port])).toContain('is in use');
});
