// Builds every workspace, then assembles the root package in dist/.
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { root, shippedWorkspaces, type Workspace } from './workspaces.js';

const workspaces = shippedWorkspaces();
const dist = join(root, 'dist');

function buildWorkspaces(): void {
  // The compiler leaves the output of deleted files behind. Turbo restores unchanged packages from its cache.
  for (const { folder } of workspaces) rmSync(join(folder, 'dist'), { recursive: true, force: true });
  const turbo = createRequire(import.meta.url).resolve('turbo/bin/turbo');
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: '1' };
  const { status, output } = spawnSync(process.execPath, [turbo, 'run', 'build'], { cwd: root, env, encoding: 'utf8' });
  if (status === 0) return;
  console.error(output.join(''));
  process.exit(1);
}

/** Copies what a workspace would pack into dist/NAME, with the same layout, so that its relative URLs still hold. */
function assemble({ name, folder, manifest }: Workspace): void {
  const target = join(dist, name);
  for (const entry of manifest.files.filter((path) => existsSync(join(folder, path)))) {
    cpSync(join(folder, entry), join(target, entry), { recursive: true });
  }
  // A manifest of its own keeps each library's `#` imports and tree-shaking working.
  const { version, sideEffects, imports } = manifest;
  const withoutSource = (key: string, value: unknown): unknown => (key === 'deixis-source' ? undefined : value);
  writeFileSync(
    join(target, 'package.json'),
    JSON.stringify({ version, type: 'module', sideEffects, imports }, withoutSource, 2),
  );

  for (const path of readdirSync(join(target, 'dist'), { recursive: true, encoding: 'utf8' })) {
    if (/\.(js|d\.ts)$/.test(path)) linkSiblings(join(target, 'dist', path));
  }
  cpSync(join(root, 'LICENSE'), join(folder, 'dist/LICENSE'));
}

/** Rewrites `@deixis/NAME` to a relative path, so that the root package depends on none of them. */
function linkSiblings(file: string): void {
  const specifier = /(from |import |import\(|import\.meta\.resolve\()(['"])@deixis\/(\w+)([\w/-]*)\2/g;
  const linked = readFileSync(file, 'utf8').replace(specifier, (_, keyword, quote, name, subpath) => {
    const entry = workspaces.find((workspace) => workspace.name === name)?.manifest.exports?.[`.${subpath}`]?.default;
    if (!entry) throw new Error(`${file} imports @deixis/${name}${subpath}, which is not exported.`);
    return keyword + quote + relative(dirname(file), join(dist, name, entry)).replaceAll(sep, '/') + quote;
  });
  writeFileSync(file, linked);
}

/** dist/browser: the libraries with their dependencies inside, for a page that has no bundler. */
async function bundleForPages(): Promise<void> {
  const libraries = workspaces.filter(({ manifest }) => manifest.exports);
  const { outputFiles } = await build({
    entryPoints: Object.fromEntries(libraries.map(({ name }) => [name, join(dist, name, 'dist/index.js')])),
    outdir: join(dist, 'browser'),
    conditions: ['module', 'production'],
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    write: false,
  });
  mkdirSync(join(dist, 'browser'));
  for (const { path, text } of outputFiles)
    writeFileSync(path, text.replace(/"\.\.\/\.\.\/([\w-]*weights\/)/g, '"../dialogue/$1'));
}

buildWorkspaces();
rmSync(dist, { recursive: true, force: true });
workspaces.forEach(assemble);
await bundleForPages();
chmodSync(join(dist, 'headless/dist/bin.js'), 0o755);
