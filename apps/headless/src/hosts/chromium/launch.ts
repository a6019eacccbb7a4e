import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import puppeteer from 'puppeteer-core';
import { pageScripts } from '#headless/page-scripts';
import { grantedFiles } from '../granted-files.js';
import { type Files, isOutcome, messageOf, type Outcome, type Progress, type Task } from '../host.js';
import type { Launcher, Listener, RunOptions } from '../run.js';
import { flagSets, thisMachine } from './flags.js';
import { obtainBrowser } from './obtain-browser.js';
import { serve } from './server.js';

const hardwareTimeoutMs = 10_000;

export const launch: Launcher = async (task, listen, options) => {
  const browser = await obtainBrowser(listen);
  const [first, fallback] = flagSets(thisMachine());
  if (!fallback) return runPage(task, listen, options, browser, first);
  const outcome = await runPage({ ...task, deviceTimeoutMs: hardwareTimeoutMs }, listen, options, browser, first);
  if (outcome.kind !== 'no-device') return outcome;
  await listen({ kind: 'note', text: 'The browser could not use a GPU. Trying SwiftShader, on the CPU.' });
  return runPage(task, listen, options, browser, fallback);
};

async function runPage(
  task: Task,
  listen: Listener,
  options: RunOptions,
  executablePath: string,
  args: string[],
): Promise<Outcome> {
  let finish: (outcome: Outcome) => void;
  const outcome = new Promise<Outcome>((resolve) => {
    finish = resolve;
  });
  const fail = (message: string): void => finish({ kind: 'failure', message });

  const onProgress = (progress: Progress): void => void listen({ kind: 'progress', progress });
  const files = new Map<string, Files>();
  for (const [key, grant] of Object.entries(task.grants)) files.set(key, grantedFiles(grant, onProgress));
  const server = await serve({
    task,
    files,
    scripts: new Map([...(await pageScripts()), ...(options.scripts ?? [])]),
    onMessage: (message) => (isOutcome(message) ? finish(message) : listen(message)),
  });

  // The browser holds nothing worth keeping, so every ending is the same: kill it and remove its folder.
  const scratch = mkdtempSync(join(tmpdir(), 'deixis-'));
  const killer = new AbortController();
  const cleanUp = (): void => {
    killer.abort();
    server.close();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 10, retryDelay: 20 });
    process.off('exit', cleanUp);
  };
  process.on('exit', cleanUp);

  try {
    const browser = await puppeteer.launch({
      executablePath,
      args,
      // A pipe opens no debugging port, and ends the browser even if this process is killed.
      pipe: true,
      userDataDir: join(scratch, 'profile'),
      env: { ...process.env, TMPDIR: scratch },
      signal: killer.signal,
      networkEnabled: false,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
    browser.on('disconnected', () => fail('The browser closed before the command was done.'));
    const [page] = await browser.pages();
    page.on('error', () => fail('The browser page crashed, which most often means that memory ran out.'));
    page.on('pageerror', (error) => fail(messageOf(error)));
    page.goto(server.url, { timeout: 0 }).catch((error) => fail(messageOf(error)));
    return await outcome;
  } catch (error) {
    const advice = 'Set CHROME_PATH to another Chrome or Chromium, or use --host node.';
    return { kind: 'no-device', message: `${executablePath} did not start: ${messageOf(error).trim()}\n${advice}` };
  } finally {
    cleanUp();
  }
}
