import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { demoFiles, pageScripts } from './scripts-from-source.js';
import { demoFolder, scriptsFolder } from './scripts-prebuilt.js';

function writeFolder(folder: URL, files: Map<string, Uint8Array>): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [name, bytes] of files) writeFileSync(new URL(name, folder), bytes);
}

writeFolder(scriptsFolder, await pageScripts());
writeFolder(demoFolder, await demoFiles());
