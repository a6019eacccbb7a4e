import { fileURLToPath } from 'node:url';
import { bundle } from './bundle.js';

/** The page's scripts by file name, bundled now. */
export function pageScripts(): Promise<Map<string, Uint8Array>> {
  return bundle('page', import.meta.resolve('./page.js'));
}

/** The demo's page, style and scripts by file name, bundled now. */
export function demoFiles(): Promise<Map<string, Uint8Array>> {
  const source = new URL('../../../../demo/src/', import.meta.url);
  return bundle('main', `${source}main.ts`, {
    entryPoints: ['main.ts', 'style.css', 'index.html'].map((name) => fileURLToPath(new URL(name, source))),
    loader: { '.html': 'copy' },
    minify: true,
  });
}
