import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeWhole } from '../../apps/headless/src/io/files.js';
import { tinySimmc } from '../../packages/dialogue/src/fixtures/simmc.js';
import { bin, deixis, deixisJson, failure, start } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();
const [data, model] = [scratch(), join(scratch(), 'new/model')];
const train = ['train', 'resolver', '--recipe', 'quick', '--steps', '30', '--data', data, '--out', model];
let trained;

beforeAll(async () => {
  const simmc = tinySimmc();
  const files = [
    ...['fashion', 'furniture'].map((domain) => `${domain}_prefab_metadata_all.json`),
    ...['front', 'm_back'].map((scene) => `public/${scene}_scene.json`),
    ...['train', 'dev', 'devtest'].flatMap((split) => [
      `simmc2_dials_dstc10_${split}.json`,
      `simmc2.1_dials_dstc11_${split}.json`,
    ]),
  ];
  for (const file of files) writeWhole(join(data, file), await simmc.read(file));

  const { child, ended } = start(process.execPath, [bin, ...train, '--host', 'chromium']);
  // The first checkpoint is that of step 0, so wait for the second.
  const versions = new Set();
  while (child.exitCode === null && versions.size < 2) {
    const checkpoint = statSync(join(model, 'checkpoint.safetensors'), { throwIfNoEntry: false });
    if (checkpoint) versions.add(checkpoint.mtimeMs);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  child.kill('SIGINT');
  await ended;
  trained = await deixisJson([...train, '--host', 'node']);
});

test('training that was interrupted in one host resumes in the other', () => {
  expect(trained).toMatchObject({ steps: 30, resumedFrom: expect.toBeOneOf([20, 30]) });
  const ofRun = ['checkpoint.safetensors', 'curves.svg'].flatMap((file) => [file, `ambiguity-${file}`]);
  expect(readdirSync(model)).toEqual([...ofRun, 'config.json', 'model.safetensors', 'vocab.txt'].sort());
});

test('resolve takes the trained model', async () => {
  const args = ['resolve', '--say', 'The black hat.'];
  const [ours, shipped] = [await deixisJson([...args, '--model', model]), await deixisJson(args)];
  expect(ours.scores).toHaveLength(shipped.scores.length);
  expect(ours.scores).not.toEqual(shipped.scores);
});

test.each([
  ['coreference', 'chromium', 'f1'],
  ['disambiguation', 'node', 'accuracy'],
])('eval %s in %s writes a submission that scores the same with no browser', async (task, host, score) => {
  const submission = join(scratch(), 'submission');
  const args = ['eval', task, '--data', data, '--split', 'dev'];
  const scores = await deixisJson([...args, '--model', model, '--out', submission, '--host', host]);
  expect(scores).toMatchObject({ task, split: 'dev', descriptions: 'catalogue', [score]: expect.any(Number) });
  const printed = await deixis([...args, '--predictions', submission], { env: { CHROME_PATH: 'none' } });
  expect(printed).toMatch(new RegExp(`^${score} +${(scores[score] * 100).toFixed(2)}%`, 'im'));
});

test('a folder without SIMMC is named', async () => {
  const args = ['eval', 'candidates', '--data', scratch(), '--model', model, '--host', 'node'];
  expect(await failure(args)).toMatch(/has no file simmc2\.1_dials_dstc11_devtest\.json/);
});
