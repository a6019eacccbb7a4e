import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { findBrowser } from '../../apps/headless/src/hosts/chromium/find-browser.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const bin = `${root}dist/headless/dist/bin.js`;
export const hosts = ['chromium', 'node'];

// Found once, so that a test may move the cache without losing a downloaded browser.
const CHROME_PATH = await findBrowser();

/** Starts a program. `output` fills as it runs, and `ended` gives it back with the exit status. */
export function start(program, args, { input = '', env = {}, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, CHROME_PATH, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  return { child, output, ended: once(child, 'close').then(([status]) => ({ ...output, status })) };
}

/** Runs a program that must succeed, and gives its standard output. */
export async function run(program, args, options) {
  const { status, stdout, stderr } = await start(program, args, options).ended;
  expect(status, `${program} ${args.join(' ')}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

export const deixis = (args, options) => run(process.execPath, [bin, ...args], options);

export const deixisJson = async (args, options) => JSON.parse(await deixis([...args, '--json'], options));

/** Runs the command, expects it to fail in the promised way, and gives its message. */
export async function failure(args, options) {
  const { status, stdout, stderr } = await start(process.execPath, [bin, ...args], options).ended;
  expect({ status, stdout }, stderr).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/^deixis: /m);
  expect(stderr).not.toMatch(/^\s+at /m);
  return stderr;
}
