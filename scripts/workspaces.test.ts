import { expect, test } from 'vitest';
import { readManifest, root, shippedWorkspaces } from './workspaces.js';

const manifest = readManifest(root);
const workspaces = shippedWorkspaces();

test.each(['dependencies', 'optionalDependencies'])(
  "the root's %s are those of the workspaces it is made of",
  (kind) => {
    const wanted = workspaces
      .flatMap((workspace) => Object.entries(workspace.manifest[kind] ?? {}))
      .filter(([name]) => !name.startsWith('@deixis/'));
    // What one workspace can do without, another may need.
    const isListed = ([name]) => kind === 'dependencies' || !manifest.dependencies[name];
    expect(new Set(Object.entries(manifest[kind]).map(String))).toEqual(new Set(wanted.filter(isListed).map(String)));
  },
);

test('the root exports every entry of the public libraries', () => {
  const wanted = { './package.json': './package.json' };
  for (const { name, manifest } of workspaces) {
    for (const [subpath, entry] of Object.entries(manifest.exports ?? {})) {
      if (subpath.startsWith('./peers')) continue;
      const inRoot = (path) => `./dist/${name}${path.slice(1)}`;
      wanted[`./${name}${subpath.slice(1)}`] = { types: inRoot(entry.types), default: inRoot(entry.default) };
    }
  }
  expect(manifest.exports).toEqual(wanted);
});

test('every workspace has the version of the root', () => {
  for (const workspace of workspaces) expect(workspace.manifest.version, workspace.name).toBe(manifest.version);
});
