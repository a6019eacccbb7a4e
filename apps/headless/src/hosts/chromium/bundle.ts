import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';

/** Bundles a module for the page, as `NAME.js` and the chunks that it imports on demand. */
export async function bundle(name: string, url: string, options: BuildOptions = {}): Promise<Map<string, Uint8Array>> {
  const { outputFiles } = await build({
    entryPoints: { [name]: fileURLToPath(url) },
    // `production` keeps the shipped weights out of the bundle.
    conditions: ['module', 'production', ...(url.endsWith('.ts') ? ['deixis-source'] : [])],
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2022',
    outdir: 'scripts',
    logLevel: 'silent',
    ...options,
    write: false,
  });
  return new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}
