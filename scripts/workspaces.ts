import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface Manifest {
  name: string;
  version: string;
  files: string[];
  sideEffects?: boolean;
  exports?: Record<string, Record<string, string>>;
  imports?: object;
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

export interface Workspace {
  /** `runtime` for `@deixis/runtime`. */
  name: string;
  folder: string;
  manifest: Manifest;
}

export const root = fileURLToPath(new URL('..', import.meta.url));

export function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

/** The workspaces that the root package is made of: every library, and the command. */
export function shippedWorkspaces(): Workspace[] {
  const libraries = readdirSync(join(root, 'packages')).map((name) => join(root, 'packages', name));
  return [...libraries, join(root, 'apps/headless')]
    .filter((folder) => existsSync(join(folder, 'package.json')))
    .map((folder) => {
      const manifest = readManifest(folder);
      return { name: manifest.name.replace('@deixis/', ''), folder, manifest };
    });
}
