import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** Call it at a test file's top level. The function that it returns makes empty folders, which go when the file ends. */
export function scratchFolders() {
  const parent = mkdtempSync(join(tmpdir(), 'dx-'));
  afterAll(() => rmSync(parent, { recursive: true, force: true }));
  return () => mkdtempSync(join(parent, 't'));
}
