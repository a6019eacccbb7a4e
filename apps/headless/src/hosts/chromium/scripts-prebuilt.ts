import { readdirSync, readFileSync } from 'node:fs';

export const scriptsFolder = new URL('../../page/', import.meta.url);

/** The page's scripts by file name, as the build left them. */
export async function pageScripts(): Promise<Map<string, Uint8Array>> {
  return new Map(readdirSync(scriptsFolder).map((name) => [name, readFileSync(new URL(name, scriptsFolder))]));
}
