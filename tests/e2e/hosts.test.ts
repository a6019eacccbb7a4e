import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import manifest from '../../package.json';
import { bin, deixisJson, failure, hosts, start } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();

/** The processes whose environment or arguments mention `folder`. */
const processesUsing = (folder) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return (
        /^\d+$/.test(pid) &&
        ['environ', 'cmdline'].some((file) => readFileSync(`/proc/${pid}/${file}`).includes(folder))
      );
    } catch {
      return false;
    }
  });

describe.each(hosts)('in %s', (host) => {
  test('info names the adapter, and nothing else is printed', async () => {
    const { stdout, stderr } = await start(process.execPath, [bin, 'info', '--json', '--host', host]).ended;
    expect(stderr.replace(/.*Trying SwiftShader.*\n/, '')).toBe('');
    const info = JSON.parse(stdout);
    expect(info).toMatchObject({ version: manifest.version, host, adapter: { name: expect.stringMatching(/\w/) } });
    expect(info.limits.maxBufferSize).toBeGreaterThanOrEqual(2 ** 28);
  });

  test('check runs the cases that the filter names', async () => {
    expect(await deixisJson(['check', 'dropout', '--host', host])).toMatchObject({ failed: 0 });
    expect(await failure(['check', 'no such kernel', '--host', host])).toContain('no such kernel');
  });

  test.runIf(process.platform === 'linux').each(['SIGINT', 'SIGKILL'])(
    '%s leaves no process behind',
    async (signal) => {
      const folder = scratch();
      const { child, ended } = start(process.execPath, [bin, 'check', '--host', host], { env: { TMPDIR: folder } });
      await expect
        .poll(() => processesUsing(folder).length, { timeout: 60_000 })
        .toBeGreaterThan(host === 'node' ? 1 : 5);
      await new Promise((resolve) => setTimeout(resolve, 1500));
      child.kill(signal);
      expect(await ended).toMatchObject({ status: signal === 'SIGINT' ? 130 : null, stdout: '' });
      await expect.poll(() => processesUsing(folder), { timeout: 30_000 }).toEqual([]);
      if (signal === 'SIGINT') expect(readdirSync(folder)).toEqual([]);
    },
  );
});

test.skipIf(process.platform === 'win32')('a browser that does not start is named', async () => {
  const browser = join(scratch(), 'browser');
  writeFileSync(browser, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  expect(await failure(['info'], { env: { CHROME_PATH: browser } })).toContain(`${browser} did not start`);
});

test.runIf(process.platform === 'linux')('a driver that the user chose is not silently replaced', async () => {
  const driver = join(scratch(), 'missing.json');
  const env = { VK_ICD_FILENAMES: driver, VK_DRIVER_FILES: driver };
  expect(await failure(['info', '--host', 'node'], { env })).toContain('needs a GPU driver');
});

test.each([
  [['resolv'], /unknown command.*Did you mean resolve/s],
  [['info', '--host', 'firefox'], /chromium, node/],
  [['train', 'resolver', '--data', '.', '--out', '.', '--steps', '1.5'], /whole number/],
  [['eval', 'coreference', '--data', 'no/such/folder'], /no\/such\/folder is not a folder/],
])('%j is refused before a host starts', async (args, message) => {
  expect(await failure(args, { env: { CHROME_PATH: 'none' } })).toMatch(message);
});
