import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bin, root, run, start } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();

// A process of its own, so that the heap holds nothing of the test runner's.
const manyCalls = `
  import { readdirSync, readFileSync } from 'node:fs';
  import { memoryFiles, pipeline } from 'deixis/models';
  import { createRuntime } from 'deixis/runtime';
  const folders = ['models/bert-bare/', 'tokenizers/uncased/'].map((name) => 'packages/models/test/fixtures/' + name);
  const files = folders.flatMap((folder) => readdirSync(folder).map((name) => [name, readFileSync(folder + name)]));
  const runtime = await createRuntime({ limits: 'default' });
  const embed = await pipeline('feature-extraction', memoryFiles(Object.fromEntries(files)), { runtime });
  const marks = [];
  for (let call = 1; call <= 2500; call++) {
    await embed('a '.repeat((call * 7) % 23) + call, { truncation: true });
    if (call % 2000 !== 500) continue;
    gc();
    await new Promise((resolve) => setTimeout(resolve, 100));
    gc();
    const { liveBytes, allocatedBytes, buffers, bindGroups, pipelines } = runtime.stats();
    marks.push({ gpu: { liveBytes, allocatedBytes, buffers, bindGroups, pipelines }, heap: process.memoryUsage().heapUsed });
  }
  console.log(JSON.stringify(marks));
  runtime.destroy();`;

test('2,000 calls of varying length leave GPU and JavaScript memory flat', async () => {
  const printed = await run(process.execPath, ['--expose-gc', '--input-type=module', '-e', manyCalls], { cwd: root });
  const [before, after] = JSON.parse(printed);
  expect(after.gpu).toEqual(before.gpu);
  // The compiler's own code accounts for a little.
  expect(after.heap - before.heap).toBeLessThan(2000 * 500);
});

function childrenOf(pid) {
  const tasks = readdirSync(`/proc/${pid}/task`);
  return tasks.flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean));
}

test.runIf(process.platform === 'linux').each(['chromium', 'node'])(
  'when its %s host is killed, the command says so and writes nothing',
  async (host) => {
    const folder = scratch();
    const args = [bin, 'bench', '--host', host, '--out', join(folder, 'results.json')];
    const { child, ended } = start(process.execPath, args, { env: { TMPDIR: folder } });
    await expect.poll(() => childrenOf(child.pid), { timeout: 60_000 }).not.toEqual([]);
    await new Promise((resolve) => setTimeout(resolve, 1500));
    for (const pid of childrenOf(child.pid)) process.kill(Number(pid), 'SIGKILL');
    expect(await ended).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(/^deixis: /m) });
    expect(readdirSync(folder)).toEqual([]);
  },
);
