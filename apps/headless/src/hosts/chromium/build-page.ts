import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { pageScripts } from './scripts-from-source.js';
import { scriptsFolder } from './scripts-prebuilt.js';

rmSync(scriptsFolder, { recursive: true, force: true });
mkdirSync(scriptsFolder);
for (const [name, bytes] of await pageScripts()) writeFileSync(new URL(name, scriptsFolder), bytes);
