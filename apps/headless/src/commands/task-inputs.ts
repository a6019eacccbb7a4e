import type { Grants } from '../hosts/host.js';
import { makeFolder, nameOf, readText, requireFolder } from '../io/files.js';
import { shippedDetectorFolder, shippedResolverFolder } from '../package-files.js';
import type { Inputs, Supplied } from '../tasks/task.js';

export type Assignment = [key: string, value: string];

const TEXT_LIMIT_MEGABYTES = 256;
const shippedFolders: Record<string, () => string> = {
  resolver: shippedResolverFolder,
  detector: shippedDetectorFolder,
};

/** The portable archive ships no models, which matters only to a task that then needs one. */
function shippedFolder(name: string): string | undefined {
  try {
    return shippedFolders[name]();
  } catch {
    return undefined;
  }
}

/** Finds what a task reads. `named` holds the user's locations, by key. */
export async function supply(
  command: string,
  declared: Inputs,
  named: Record<string, string | undefined>,
): Promise<{ grants: Grants; supplied: Supplied }> {
  const inputs: Inputs = { data: { kind: 'folder' }, ...declared };
  const unknown = Object.keys(named).find((key) => named[key] !== undefined && !Object.hasOwn(inputs, key));
  if (unknown) throw new Error(`${command} takes no "${unknown}". It reads: ${Object.keys(inputs).join(', ')}.`);

  if (named.data === undefined && !inputs.data.optional) throw new Error(`${command} needs --data.`);

  const grants: Grants = {};
  const texts: Supplied['texts'] = {};
  for (const [key, { kind, location: fallback, shipped }] of Object.entries(inputs)) {
    const location = named[key] ?? fallback ?? (shipped && shippedFolder(shipped));
    if (location === undefined) continue;
    if (kind === 'text') texts[key] = { name: nameOf(location), text: await readText(location, TEXT_LIMIT_MEGABYTES) };
    else if (kind === 'cache') grants[key] = { location: makeFolder(location), writable: true };
    else grants[key] = { location: kind === 'folder' ? requireFolder(location) : location };
  }
  return { grants, supplied: { folders: Object.keys(grants), texts } };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** A copy of `settings` with changes such as `optimizer.lr=1e-4`. A value is JSON, or else text. */
export function changed<Settings>(settings: Settings, changes: Assignment[], subject: string): Settings {
  const copy = structuredClone(settings);
  for (const [path, text] of changes) {
    const keys = path.split('.');
    let holder = copy as Record<string, unknown>;
    for (const [depth, key] of keys.entries()) {
      const known = typeof holder === 'object' && holder !== null ? Object.keys(holder) : [];
      if (!known.includes(key)) {
        const choices = known.map((name) => [...keys.slice(0, depth), name].join('.')).join(', ');
        throw new Error(`${subject} has no setting "${path}".${choices && ` It has: ${choices}.`}`);
      }
      if (depth === keys.length - 1) holder[key] = parsed(text);
      else holder = holder[key] as typeof holder;
    }
  }
  return copy;
}
