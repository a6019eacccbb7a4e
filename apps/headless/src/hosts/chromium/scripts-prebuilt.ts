import { readdirSync, readFileSync } from 'node:fs';

export const scriptsFolder = new URL('../../page/', import.meta.url);
export const demoFolder = new URL('../../demo/', import.meta.url);

function readFolder(folder: URL): Map<string, Uint8Array> {
  return new Map(readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder))]));
}

/** The page's scripts by file name, as the build left them. */
export async function pageScripts(): Promise<Map<string, Uint8Array>> {
  return readFolder(scriptsFolder);
}

/** The demo's page, style and scripts, likewise. */
export async function demoFiles(): Promise<Map<string, Uint8Array>> {
  return readFolder(demoFolder);
}
