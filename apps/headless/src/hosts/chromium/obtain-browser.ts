import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { messageOf } from '../host.js';
import type { Listener } from '../run.js';
import { browserCache, findBrowser } from './find-browser.js';

const run = promisify(execFile);
const connectTimeoutMs = 15_000;

/** A way to get a browser: gives its path, or `undefined` if this way does not apply here. */
export type BrowserSource = (listen: Listener) => Promise<string | undefined>;

export async function obtainBrowser(listen: Listener): Promise<string> {
  return (await findBrowser()) ?? installBrowser([download, installFromApt], listen);
}

/** Tries each source in turn. If all fail, the error gives the one command to run. */
export async function installBrowser(sources: BrowserSource[], listen: Listener): Promise<string> {
  for (const source of sources) {
    try {
      const path = await source(listen);
      if (path) return path;
    } catch (error) {
      await listen({ kind: 'note', text: messageOf(error) });
    }
  }
  throw new Error(`Deixis needs Chrome or Chromium. Set CHROME_PATH to one, or install it:\n  ${installCommand()}`);
}

/** Downloads the Chrome for Testing that this Puppeteer was released with. */
export const download: BrowserSource = async (listen) => {
  if (process.platform === 'linux' && process.arch !== 'x64') return undefined;
  const { Browser, canDownload, install } = await import('@puppeteer/browsers');
  const { PUPPETEER_REVISIONS } = await import('puppeteer-core/internal/revisions.js');
  const cache = browserCache();
  await listen({ kind: 'note', text: `No browser was found. Downloading Chrome to ${cache}` });

  // Only a browser that is whole and starts moves into the cache.
  mkdirSync(cache, { recursive: true });
  const cacheDir = mkdtempSync(`${cache}-`);
  const discard = (): void => rmSync(cacheDir, { recursive: true, force: true });
  process.on('exit', discard);
  try {
    const baseUrl = process.env.PUPPETEER_DOWNLOAD_BASE_URL;
    const options = { browser: Browser.CHROME, buildId: PUPPETEER_REVISIONS.chrome, cacheDir, baseUrl };
    const reachable = await Promise.race([canDownload(options), sleep(connectTimeoutMs, false, { ref: false })]);
    if (!reachable) throw new Error('its server cannot be reached.');
    const { path, executablePath } = await install({
      ...options,
      downloadProgressCallback: (done, total) =>
        void listen({ kind: 'progress', progress: { label: 'Downloading Chrome', done, total, unit: 'bytes' } }),
    });
    if (process.platform === 'linux') await checkStarts(executablePath);
    const home = join(cache, relative(cacheDir, path));
    mkdirSync(dirname(home), { recursive: true });
    if (!existsSync(home)) renameSync(path, home);
    return join(cache, relative(cacheDir, executablePath));
  } catch (error) {
    throw new Error(`The download of Chrome failed: ${messageOf(error)}`);
  } finally {
    discard();
    process.off('exit', discard);
  }
};

async function checkStarts(browser: string): Promise<void> {
  await run(browser, ['--version']).catch(() => {
    throw new Error('it does not start here; it needs system libraries that a packaged browser brings with it.');
  });
}

const installFromApt: BrowserSource = async (listen) => {
  if (process.getuid?.() !== 0 || !isDebian()) return undefined;
  await listen({ kind: 'note', text: 'Installing Chromium with apt-get' });
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }, maxBuffer: 2 ** 26 };
  // One unreachable repository fails the update, and the install may still work.
  await run('apt-get', ['update'], options).catch(() => undefined);
  await run('apt-get', ['install', '-y', '--no-install-recommends', 'chromium', 'fonts-liberation'], options);
  return findBrowser();
};

function isDebian(): boolean {
  return existsSync('/etc/debian_version');
}

function installCommand(): string {
  if (process.platform === 'darwin') return 'brew install --cask google-chrome';
  if (process.platform === 'win32') return 'winget install Google.Chrome';
  if (isDebian()) return 'sudo apt-get install -y chromium';
  return existsSync('/etc/arch-release') ? 'sudo pacman -S chromium' : 'sudo dnf install -y chromium';
}
