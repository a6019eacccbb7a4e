import { cpSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { expectClose } from '../../packages/models/test/compare.js';
import { deixis, deixisJson, failure, root } from '../support/command.js';
import { scratchFolders } from '../support/scratch.js';

const scratch = scratchFolders();
const [detr, owlvit] = ['detr', 'owlvit'].map((name) => join(root, 'packages/models/test/fixtures/vision', name));
const picture = join(detr, 'picture.png');
const expectedOf = (model) => JSON.parse(readFileSync(join(model, 'expected.json'), 'utf8'));

function expectDetections(actual, expected) {
  const column = (rows, name) => rows.flatMap((row) => row[name]);
  expect(column(actual, 'label')).toEqual(column(expected, 'label'));
  for (const name of ['score', 'box']) expectClose(column(actual, name), column(expected, name), name);
}

test("detect gives transformers' boxes for a picture that is stored sideways, and draws it upright", async () => {
  const [sideways, out] = ['sideways.webp', 'boxes.png'].map((name) => join(scratch(), name));
  await sharp(picture).rotate(270).withMetadata({ orientation: 6 }).webp({ lossless: true }).toFile(sideways);
  const options = ['--model', detr, '--threshold', '0', '--out', out, '--host', 'chromium'];
  expectDetections(await deixisJson(['detect', sideways, ...options]), expectedOf(detr));
  expect(await sharp(out).metadata()).toMatchObject({ format: 'png', width: 53, height: 38 });
});

test("ground gives transformers' best box, and says what it did not find", async () => {
  const [best] = expectedOf(owlvit).detections;
  const ground = ['ground', picture, '--model', owlvit, '--host', 'node'];
  expectDetections(await deixisJson([...ground, best.label, '--top-k', '1']), [best]);
  expect(await deixis([...ground, '<b>\x1b', '--threshold', '1'])).toContain('Found nothing for "<b>\\u001b"');
});

test('resolve finds the objects of a file that has only an image and messages', async () => {
  const folder = scratch();
  cpSync(picture, join(folder, 'shop.png'));
  const [file, out] = [join(folder, 'talk.json'), join(folder, 'answer.png')];
  writeFileSync(file, JSON.stringify({ image: 'shop.png', messages: [{ role: 'user', content: 'Is that hat new?' }] }));
  const { objects, scores } = await deixisJson(['resolve', file, '--grounder', owlvit, '--out', out, '--host', 'node']);
  expect(objects).not.toEqual([]);
  for (const { description } of objects) expect(description).toMatch(/ hat$/);
  expect(scores.map(({ id }) => id)).toEqual(objects.map(({ id }) => id));
  expect((await sharp(out).metadata()).format).toBe('png');
});

test('a bad picture or output is refused before any model is sought', async () => {
  const folder = scratch();
  const [huge, own] = [join(folder, 'huge.svg'), join(folder, 'own.png')];
  writeFileSync(huge, '<svg xmlns="http://www.w3.org/2000/svg" width="10001" height="10000"/>');
  cpSync(picture, own);
  const detect = (...args) => failure(['detect', ...args, '--model', join(folder, 'absent')]);
  expect(await detect(huge)).toMatch(/huge\.svg: it is over the limit of 100 megapixels/);
  expect(await detect(own, '--out', own)).toMatch(/would overwrite/);
  expect(readdirSync(folder)).toEqual(['huge.svg', 'own.png']);
});

test('a truncated checkpoint is named', async () => {
  const model = scratch();
  cpSync(detr, model, { recursive: true });
  truncateSync(join(model, 'model.safetensors'), 30_000);
  expect(await failure(['detect', picture, '--model', model, '--host', 'node'])).toMatch(
    /model\.safetensors.* truncated/,
  );
});
