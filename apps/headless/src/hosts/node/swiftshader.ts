import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The manifest of the software Vulkan driver that comes with a browser on this machine. */
export async function findSwiftShader(): Promise<string | undefined> {
  const { findBrowser } = await import('../chromium/find-browser.js');
  const browser = await findBrowser().catch(() => undefined);
  // Distributions start Chromium from a script in /usr/bin, and keep its files elsewhere.
  const folders = ['/usr/lib/chromium', '/usr/lib/chromium-browser', '/usr/lib64/chromium-browser'];
  if (browser) folders.unshift(dirname(realpathSync(browser)));
  return folders.map((folder) => join(folder, 'vk_swiftshader_icd.json')).find(existsSync);
}
