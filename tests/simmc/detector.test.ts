import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { evaluateDetector, loadDetector, readPictures } from '@deixis/dialogue';
import { expect, onTestFinished, test } from 'vitest';

const name = process.env.SIMMC_DIR ?? '../shared/simmc';
const data = { name, read: (path: string) => readFile(join(name, path)).catch(() => undefined) };

// The floors catch a change to the features that the weights were not trained for.
test('the shipped detector keeps its scores on a real scene', async () => {
  const detector = await loadDetector();
  onTestFinished(() => detector.dispose());
  const { kind, pictures } = await readPictures(detector.runtime, data, 'devtest');
  const scene = pictures.filter(({ source }) => source === 'cloth_store_1416238_woman_4_11');
  const { accuracy, finding } = await evaluateDetector(detector, { kind, pictures: scene });
  expect(accuracy).toBeGreaterThan(0.5);
  expect(finding?.ap).toBeGreaterThan(0.12);
});
