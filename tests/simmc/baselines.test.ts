import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { baseline, evaluate } from '@deixis/dialogue';
import { expect, test } from 'vitest';

const name = process.env.SIMMC_DIR ?? '../shared/simmc';
const data = { name, read: (path) => readFile(join(name, path)) };

// Rows 6 and 7 of the first paper's Table 4.
test.each([
  ['previous', '33.16'],
  ['all-previous', '32.15'],
] as const)('the baseline "%s" scores %s on devtest, as published', async (rule, f1) => {
  const { scores } = await evaluate({ task: 'coreference', split: 'devtest', data, system: baseline(rule) });
  expect(scores).toMatchObject({ turns: 8609, forbiddenInputs: [] });
  expect((100 * scores.f1).toFixed(2)).toBe(f1);
});
