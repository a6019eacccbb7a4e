import { expect } from 'vitest';

// Inlined, so that the same tests run in a browser.
const inlined = import.meta.glob('./fixtures/*/*/*', { query: '?url&inline', import: 'default', eager: true });

/** The files of a folder under `fixtures`, by name. */
export async function fixture(folder) {
  const prefix = `./fixtures/${folder}/`;
  const contents = {};
  for (const [path, url] of Object.entries(inlined)) {
    if (path.startsWith(prefix))
      contents[path.slice(prefix.length)] = new Uint8Array(await (await fetch(url)).arrayBuffer());
  }
  expect(Object.keys(contents)).not.toHaveLength(0);
  return contents;
}

export const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** The same files with some of `config.json` changed. */
export const withConfig = (contents, changes) => ({
  ...contents,
  'config.json': JSON.stringify({ ...parse(contents['config.json']), ...changes }),
});
