// Packs the command, Node and Dawn for a Linux server that has a GPU driver and nothing else.
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { bundleDawnPeers, PACKED_PEERS } from '../apps/headless/src/commands/peers.js';
import { readManifest, root } from './workspaces.js';

const { values } = parseArgs({ options: { out: { type: 'string' }, unpacked: { type: 'boolean' } } });
if (process.platform !== 'linux') throw new Error('The archive takes its Node from this machine, so pack it on Linux.');

const name = `deixis-linux-${process.arch}`;
const out = resolve(values.out ?? join(root, '.cache'));
const folder = join(out, name);

/** Copies a file into the archive's folder. */
function add(source: string, path: string): string {
  const target = join(folder, path);
  mkdirSync(dirname(target), { recursive: true });
  copyFileSync(source, target);
  return target;
}

function addStripped(source: string, path: string): void {
  execFileSync('strip', [add(source, path)]);
}

async function addCommand(): Promise<void> {
  const source = join(root, 'apps/headless/src');
  await build({
    entryPoints: { bin: join(source, 'bin.ts'), child: join(source, 'hosts/node/child.ts') },
    outdir: join(folder, 'app'),
    conditions: ['deixis-source'],
    platform: 'node',
    format: 'esm',
    bundle: true,
    splitting: true,
    external: ['webgpu', 'esbuild', 'sharp', 'puppeteer-core', '@puppeteer/browsers'],
    // The CommonJS dependencies require Node's own modules.
    banner: {
      js: `import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url), __filename = import.meta.url;`,
    },
  });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ version: readManifest(root).version, type: 'module' }));
  add(join(root, 'scripts/portable.sh'), 'deixis');
  add(join(root, 'apps/headless/example/shop.json'), 'example/shop.json');
  add(join(root, 'LICENSE'), 'LICENSE');
}

async function addPeers(): Promise<void> {
  writeFileSync(join(folder, 'app', PACKED_PEERS), await bundleDawnPeers());
  add(join(root, 'node_modules/@jax-js/jax/LICENSE'), 'LICENSE.jax-js');
  add(join(root, 'node_modules/core-js/LICENSE'), 'LICENSE.core-js');
}

function addDawn(): void {
  const dawn = 'node_modules/webgpu';
  for (const file of ['package.json', 'index.js', 'LICENSE.md']) add(join(root, dawn, file), join(dawn, file));
  const binary = join(dawn, `dist/linux-${process.arch}/dawn.node`);
  addStripped(join(root, binary), binary);
}

/** Servers often have a GPU driver without the Vulkan loader that finds it. */
function addVulkanLoader(): void {
  const libraries = execFileSync('/sbin/ldconfig', ['-p'], { encoding: 'utf8' });
  const loader = /libvulkan\.so\.1 \(.*64\) => (.*)/.exec(libraries)?.[1];
  if (!loader) throw new Error('There is no Vulkan loader to pack. Install one: sudo apt-get install libvulkan1');
  addStripped(loader, 'lib/libvulkan.so.1');
}

function addNode(): void {
  addStripped(process.execPath, 'node');
  const prefix = dirname(dirname(process.execPath));
  const licence = ['LICENSE', 'share/doc/nodejs/LICENSE', 'share/doc/nodejs/copyright']
    .map((path) => join(prefix, path))
    .find(existsSync);
  if (licence) cpSync(licence, join(folder, 'LICENSE.node'));
}

rmSync(folder, { recursive: true, force: true });
await addCommand();
await addPeers();
addDawn();
addVulkanLoader();
addNode();

if (values.unpacked) {
  console.log(folder);
} else {
  const archive = `${folder}.tar.xz`;
  const filter = process.arch === 'x64' ? '--x86' : '';
  const options = ['--owner=0', '--group=0', '--use-compress-program', `xz --threads=1 ${filter} --lzma2=preset=9`];
  execFileSync('tar', ['--create', '--file', `${archive}.partial`, ...options, '--directory', out, name]);
  renameSync(`${archive}.partial`, archive);
  rmSync(folder, { recursive: true });
  console.log(`${archive} (${(statSync(archive).size / 1e6).toFixed(1)} MB)`);
}
