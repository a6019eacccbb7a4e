import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deixisJson } from '../support/command.js';

const data = process.env.SIMMC_DIR ?? '../shared/simmc';
const score = (task: string, split: string, ...options: string[]) =>
  deixisJson(['eval', task, '--data', data, '--split', split, ...options]);

// What SIMMC's own scripts print for these files.
test.each([
  ['disambiguation', 'dev', 'disambiguation-dev.json', { accuracy: 0.921053 }],
  [
    'coreference',
    'devtest',
    'coreference-devtest.txt',
    { precision: 0.800063, recall: 0.702921, f1: 0.748353, standardError: 0.005256 },
  ],
  ['candidates', 'dev', 'candidates-dev.json', { precision: 0.223172, recall: 1, f1: 0.364906 }],
])('%s reproduces the official score', async (task, split, file, official) => {
  const scores = await score(task, split, '--predictions', join(data, 'predictions', file));
  for (const [name, value] of Object.entries(official)) expect(scores[name], name).toBeCloseTo(value, 6);
});

// Part of dev, most of which the resolver trained on. It catches a change to the features that the weights were not trained for.
test.each([
  ['disambiguation', 'accuracy', 0.964],
  ['coreference', 'f1', 0.803],
  ['candidates', 'f1', 0.814],
])('the shipped resolver keeps its %s score', async (task, metric, trained) => {
  const scores = await score(task, 'dev', '--limit', '100', '--host', 'node');
  expect(scores.descriptions).toBe('catalogue');
  expect(scores[metric]).toBeGreaterThan(trained - 0.015);
});
