import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { TuningTable } from '@deixis/runtime';
import { messageOf, type Task } from '../hosts/host.js';
import { cacheFolder } from './cache.js';
import { readJson } from './files.js';

const limitMegabytes = 16;

/** Where `deixis tune` keeps an adapter's table. */
export function savedTablePath(adapter: string): string {
  return join(cacheFolder('tuning'), `${createHash('sha256').update(adapter).digest('hex').slice(0, 16)}.json`);
}

async function readTable(path: string): Promise<TuningTable> {
  const table = (await readJson(path, limitMegabytes)) as Partial<TuningTable> | null;
  const isTable = table?.version === 1 && typeof table.adapter === 'string' && table.variants?.constructor === Object;
  if (!isTable) throw new Error(`${path} is not a version 1 table of deixis tune.`);
  return table as TuningTable;
}

/** The table that the user named, or else every saved one, as the adapter is not known yet. */
export async function findTuning(note: (text: string) => void): Promise<Task['tuning']> {
  const named = process.env.DEIXIS_TUNING;
  if (named) return named === 'none' ? undefined : { named: await readTable(named) };
  const folder = cacheFolder('tuning');
  const saved: TuningTable[] = [];
  for (const file of existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : []) {
    // A table changes only the speed, so a damaged one must not stop the command, least of all `tune`.
    await readTable(join(folder, file)).then(
      (table) => saved.push(table),
      (error) => note(`Ignoring a saved table. ${messageOf(error)}`),
    );
  }
  return { saved };
}
