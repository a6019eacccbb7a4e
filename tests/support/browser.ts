import puppeteer from 'puppeteer-core';
import { findBrowser } from '../../apps/headless/src/hosts/chromium/find-browser.js';
import { flagSets, thisMachine } from '../../apps/headless/src/hosts/chromium/flags.js';

/** Chromium on SwiftShader, reaching loopback alone. */
export async function launchBrowser() {
  return puppeteer.launch({ executablePath: await findBrowser(), args: flagSets(thisMachine()).at(-1), pipe: true });
}
