import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { root, run, start } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';
import { testExamples } from './examples.js';

const scratch = scratchFolders();
const clone = scratch();
const libraries = ['kernels', 'runtime', 'models', 'dialogue'];

// What `npm run` adds to the environment would point the inner npm at this repository.
const inherited = Object.keys(process.env).filter((name) =>
  /^npm_(config_local_prefix|package_|lifecycle_)/.test(name),
);
const env = Object.fromEntries(inherited.map((name) => [name, undefined]));
const npm = (cwd, ...args) => run('npm', args, { cwd, env });

async function pack(...args) {
  const folder = scratch();
  await npm(clone, 'pack', '--pack-destination', folder, ...args);
  return readdirSync(folder).map((name) => join(folder, name));
}

async function install(...packages) {
  const app = scratch();
  writeFileSync(join(app, 'package.json'), '{ "type": "module" }');
  await npm(app, 'install', '--prefer-offline', ...packages);
  return app;
}

/** Type-checks and runs a program that passes one runtime through all the libraries. */
async function expectLibrariesWork(app, scope) {
  const source = `
    import { sizeOf } from '${scope}/kernels';
    import { createRuntime, matmul, Tensor } from '${scope}/runtime';
    import { Linear, Weights } from '${scope}/models';
    import { loadResolver } from '${scope}/dialogue';
    const runtime = await createRuntime();
    const x = runtime.tensor([1, 2, 3, 4], [2, 2]);
    const y = new Linear(Weights.random(runtime, { seed: 1 }), 2, 3).forward(x);
    const resolver = await loadResolver({ runtime });
    const messages = [{ role: 'user' as const, content: 'The hat.' }];
    const { scores } = await resolver.resolve({ objects: [{ id: 'a', description: 'hat' }], messages });
    // @ts-expect-error The types are real.
    void (() => matmul(x, 'text'));
    console.log(JSON.stringify([[...(await matmul(x, x).read())], y instanceof Tensor, sizeOf(y.shape), scores[0].id]));
    runtime.destroy();`;
  writeFileSync(join(app, 'libraries.ts'), source);
  await run(
    join(root, 'node_modules/.bin/tsc'),
    ['--strict', '--module', 'nodenext', '--target', 'esnext', 'libraries.ts'],
    { cwd: app },
  );
  expect(JSON.parse(await run(process.execPath, ['libraries.js'], { cwd: app }))).toEqual([
    [7, 10, 15, 22],
    true,
    6,
    'a',
  ]);
}

async function expectCommandWorks(app) {
  const offline = { ...env, HF_ENDPOINT: 'offline', DEIXIS_CACHE: scratch() };
  const printed = await run('npx', ['--offline', 'deixis', 'resolve', '--out', 'answer.png'], {
    cwd: app,
    env: offline,
  });
  expect(printed).toMatch(/How much is that jacket\?\s+(Ambiguous|Clear)/);
  expect(existsSync(join(app, 'answer.png'))).toBe(true);
}

// The working tree is copied and committed, so that uncommitted changes are tested too.
beforeAll(async () => {
  const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  for (const file of files.split('\0')) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(clone, file));
  }
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Snapshot']])
    await run('git', args, { cwd: clone });
});

test('in a fresh clone, npm start sets itself up and changes no tracked file', async () => {
  expect(JSON.parse(await npm(clone, 'start', '--silent', '--', '--json'))).toHaveProperty('ambiguous');
  expect(await run('git', ['status', '--porcelain'], { cwd: clone })).toBe('');
});

describe('installed from the tarball', () => {
  let app;
  beforeAll(async () => {
    app = await install(...(await pack()));
  });

  test('the command works offline', () => expectCommandWorks(app));
  test('the libraries import with their types', () => expectLibrariesWork(app, 'deixis'));

  describe('in a page', () => testExamples(() => app));

  test('no peer and no @deixis package comes along, and --peers says how to get them', async () => {
    expect(readFileSync(join(app, 'package-lock.json'), 'utf8')).not.toMatch(/@deixis|onnxruntime|tensorflow|jax-js/);
    const { status, stderr } = await start('npx', ['--offline', 'deixis', 'bench', '--peers'], { cwd: app, env }).ended;
    expect([status, stderr]).toEqual([1, expect.stringMatching(/npm install .*onnxruntime-web/)]);
  });

  test('a browser bundle holds only what it imports', async () => {
    const modulesOf = async (contents) => {
      const { metafile } = await build({
        stdin: { contents, resolveDir: app },
        bundle: true,
        format: 'esm',
        write: false,
        metafile: true,
      });
      return Object.keys(Object.values(metafile.outputs)[0].inputs).join('\n');
    };
    const small = await modulesOf(`export { createRuntime, softmax } from 'deixis/runtime';`);
    expect(small).toMatch(/softmax/);
    expect(small).not.toMatch(/attention|adamw|safetensors|platform\/node/);
    expect(await modulesOf(`export { BertModel } from 'deixis/models';`)).not.toMatch(/lxmert|huggingface/);
    expect(await modulesOf(`export { loadResolver } from 'deixis/dialogue';`)).not.toMatch(/simmc|platform\/node/);
  });
});

test('installed from a git URL, the command and the libraries work', async () => {
  const app = await install(`git+${pathToFileURL(clone)}`);
  await expectCommandWorks(app);
  await expectLibrariesWork(app, 'deixis');
});

test('the libraries install alone, without the command', async () => {
  const app = await install(...(await pack(...libraries.flatMap((name) => ['-w', `@deixis/${name}`]))));
  await expectLibrariesWork(app, '@deixis');
  expect(existsSync(join(app, 'node_modules/puppeteer-core'))).toBe(false);
});

test.runIf(process.platform === 'linux')(
  'the portable folder checks a kernel and races the peers with nothing on PATH',
  async () => {
    const folder = (await npm(clone, 'run', '--silent', 'portable', '--', '--unpacked', '--out', scratch())).trim();
    const driver = process.env.VK_ICD_FILENAMES ? [`VK_ICD_FILENAMES=${process.env.VK_ICD_FILENAMES}`] : [];
    const report = await run('env', ['-i', 'PATH=', ...driver, join(folder, 'deixis'), 'check', 'dropout', '--json']);
    expect(JSON.parse(report)).toMatchObject({ failed: 0 });
    const bench = ['bench', 'layerNorm 128x384 call', '--peers', '--json'];
    const { rows } = JSON.parse(await run('env', ['-i', 'PATH=', ...driver, join(folder, 'deixis'), ...bench]));
    expect(rows[0].entries.map(({ name, fault }) => fault ?? name)).toEqual(['deixis', 'jax-js', 'tfjs']);
  },
);
