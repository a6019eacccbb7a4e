// What a page downloads of our code before it can start.
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { root } from '../workspaces.js';
import type { Row } from './measure.js';

const RUNTIME = "export { createRuntime } from 'deixis/runtime';";

const IMPORTS = {
  'the runtime and matmul': "export { createRuntime, matmul } from 'deixis/runtime';",
  'BertModel and its loader': `${RUNTIME} export { BertModel, loadModelAs } from 'deixis/models';`,
  'the resolver, with every model that it may load': "export { loadResolver } from 'deixis/dialogue';",
};

export const bundleRows: Row[] = Object.entries(IMPORTS).map(([name, contents]) => ({
  name: `bundle ${name}`,
  async measure() {
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: root },
      conditions: ['module', 'production'],
      bundle: true,
      minify: true,
      format: 'esm',
      write: false,
    });
    return `${(gzipSync(outputFiles[0].contents).length / 1000).toFixed(0)} KB gzipped`;
  },
}));
