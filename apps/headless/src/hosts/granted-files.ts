import { isAbsolute, join, normalize, sep } from 'node:path';
import type { ModelFiles } from '@deixis/models';
import { writeWhole } from '../io/files.js';
import type { Files, Grant, Progress } from './host.js';

/** The files behind a grant. Both hosts reach the disk and the hub through this, and through nothing else. */
export function grantedFiles({ location, writable }: Grant, onProgress?: (progress: Progress) => void): Files {
  // Loaded now, while the browser starts.
  const models = import('@deixis/models');
  let files: Promise<ModelFiles> | undefined;
  const confine = (path: string): void => {
    if (isAbsolute(path) || normalize(path).split(sep)[0] === '..') throw new Error(`${path} is outside ${location}.`);
  };
  return {
    open: async (path) => {
      confine(path);
      files ??= models.then(({ openModel }) => openModel(location));
      return (await files).open(path, {
        onProgress: ({ file, loaded, total }) =>
          onProgress?.({ label: `Downloading ${file}`, done: loaded, total, unit: 'bytes' }),
      });
    },
    write: async (path, bytes) => {
      confine(path);
      if (!writable) throw new Error(`${location} is read-only.`);
      writeWhole(join(location, path), bytes);
    },
  };
}
