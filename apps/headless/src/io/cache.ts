import { homedir } from 'node:os';
import { join } from 'node:path';

export function cacheFolder(name: string): string {
  const { DEIXIS_CACHE, XDG_CACHE_HOME } = process.env;
  return join(DEIXIS_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'deixis'), name);
}
