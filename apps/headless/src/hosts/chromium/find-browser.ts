import { homedir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { cacheFolder } from '../../io/cache.js';

const commands = ['google-chrome-stable', 'google-chrome', 'chromium', 'chromium-browser', 'microsoft-edge'];

function usualPlaces(): string[] {
  const { LOCALAPPDATA, PROGRAMFILES, 'PROGRAMFILES(X86)': programFiles32 } = process.env;
  const [roots, programs] =
    process.platform === 'win32'
      ? [
          [PROGRAMFILES, programFiles32, LOCALAPPDATA],
          ['Google/Chrome/Application/chrome.exe', 'Microsoft/Edge/Application/msedge.exe'],
        ]
      : [
          ['/Applications', join(homedir(), 'Applications')],
          ['Google Chrome', 'Chromium', 'Microsoft Edge'].map((name) => `${name}.app/Contents/MacOS/${name}`),
        ];
  return programs.flatMap((program) => roots.flatMap((root) => (root ? [join(root, program)] : [])));
}

/** Where a downloaded browser is kept. */
export function browserCache(): string {
  return cacheFolder('browsers');
}

/** The browser in `CHROME_PATH`, else one installed on this machine, else one downloaded earlier. */
export async function findBrowser(): Promise<string | undefined> {
  const chosen = process.env.CHROME_PATH;
  for (const candidate of chosen ? [chosen] : [...commands, ...usualPlaces()]) {
    const path = which.sync(candidate, { nothrow: true });
    if (path) return path;
  }
  if (chosen) throw new Error(`CHROME_PATH is ${chosen}, which is not a program.`);

  const { getInstalledBrowsers } = await import('@puppeteer/browsers');
  const downloaded = await getInstalledBrowsers({ cacheDir: browserCache() });
  return (
    downloaded.map(({ executablePath }) => which.sync(executablePath, { nothrow: true })).findLast(Boolean) ?? undefined
  );
}
