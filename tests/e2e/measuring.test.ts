import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bin, deixisJson, failure, root, start } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();
const example = `${root}packages/bench/example/matmul.wgsl`;

test('bench saves its results and a page, and fails against an impossibly quick baseline', async () => {
  const [baseline, out, html] = ['old.json', 'new.json', 'new.html'].map((name) => join(scratch(), name));
  const { adapter, features } = await deixisJson(['info']);
  const entries = [{ name: 'thread-per-row', ours: true, ms: { median: 1e-9, min: 1e-9 } }];
  const timer = features.includes('timestamp-query') ? 'timestamps' : 'wall clock';
  const rows = [{ name: 'softmax 3x5', kind: 'kernel', entries }];
  writeFileSync(baseline, `\ufeff${JSON.stringify({ version: 1, adapter, timer, ceilings: { gflops: 1 }, rows })}`);
  const args = ['bench', '--shape', 'softmax 3x5', '--baseline', baseline, '--out', out, '--html', html];
  const { status, stdout } = await start(process.execPath, [bin, ...args]).ended;
  expect(status).toBe(1);
  expect(stdout).toContain(adapter.name);
  expect(stdout).toContain('SLOWER  softmax 3x5, thread-per-row');
  expect(JSON.parse(readFileSync(out, 'utf8'))).toMatchObject({ version: 1, adapter, failed: 0 });
  expect(readFileSync(html, 'utf8')).toContain('softmax 3x5');
});

test("the table saved for this adapter is loaded, and another adapter's is refused by name", async () => {
  const env = { DEIXIS_CACHE: scratch() };
  const { adapter } = await deixisJson(['info']);
  const save = (name, table) => {
    const path = join(env.DEIXIS_CACHE, 'tuning', name);
    mkdirSync(join(path, '..'), { recursive: true });
    writeFileSync(path, JSON.stringify(table));
    return path;
  };
  const variants = { 'layerNorm bias columns=384 rows<=128 weight': 'workgroup-per-row' };
  const other = save('a.json', { version: 1, adapter: 'Another GPU', variants: {} });
  save('b.json', 'damaged');
  save('c.json', { version: 1, adapter: adapter.name, variants });
  const { spans } = await deixisJson(['profile', 'layerNorm', '128x384'], { env });
  expect(spans.map(({ variant }) => variant)).toEqual(['workgroup-per-row']);
  expect(await failure(['info', '--tuning', other])).toContain('is for "Another GPU"');
});

test.each([
  [['bench', '--shape', 'matmul 12'], /takes m x k x n/],
  [['bench', '--kernel', example, '--out', example], /--out and --kernel name the same file/],
  [['bench', '--baseline', `${root}package.json`], /not a version 1 report/],
  [['profile', 'minilm'], /Name one workload/],
])('%j is refused before a host starts', async (args, message) => {
  expect(await failure(args, { env: { CHROME_PATH: 'none' } })).toMatch(message);
});
