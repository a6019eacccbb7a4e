// Makes sure that the tests have a browser, in the way that the command does.
import { obtainBrowser } from '../apps/headless/src/hosts/chromium/obtain-browser.js';

try {
  await obtainBrowser((update) => (update.kind === 'note' ? console.error(update.text) : undefined));
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
