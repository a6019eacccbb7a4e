import { expect, test } from 'vitest';
import { tinySimmc } from '../fixtures/simmc.js';
import type { Exchange } from '../simmc/dialogues.js';
import { batchPlan } from './batches.js';
import { readExamples } from './examples.js';
import { resolverRecipes } from './recipes.js';
import { weakLabeller } from './weak-labels.js';

test('holds whole dialogues out of both versions, and never opens devtest', async () => {
  const [data, opened] = [tinySimmc(8), [] as string[]];
  const read = (path: string) => {
    opened.push(path);
    return data.read(path);
  };
  const { training, validation } = await readExamples({ ...data, read }, { train: 4, dev: 8 }, 1);
  expect(opened.filter((path) => path.includes('devtest'))).toEqual([]);
  expect(validation).toHaveLength(3 * 5);
  expect([training.gold.length, training.empty.length, training.candidates.length]).toEqual([13 * 3, 13, 13]);
});

test('guesses referents only from replies that repeat them', () => {
  const exchange = (user: string, reply: string, replyObjects: number[], referents?: number[]) =>
    ({ user, reply, replyObjects, referents }) as Exchange;
  const labelled = [
    exchange('Add that to my cart', 'Added.', [1], [1]),
    exchange('Any hats?', 'How about this?', [2], []),
    exchange('Anything like that?', 'This is similar.', [3], [4]),
  ];
  const guess = weakLabeller(Array(20).fill(labelled).flat(), 1);
  expect(guess(exchange('Add those to my cart', 'Added.', [5, 6]))).toEqual([5, 6]);
  expect(guess(exchange('Any coats?', 'How about this?', [7]))).toEqual([]);
  expect(guess(exchange('Anything like those?', 'This is similar.', [8]))).toBeUndefined();
});

test('a step has the same examples whichever steps came before', async () => {
  const { quick } = resolverRecipes;
  const { training } = await readExamples(tinySimmc(8), quick.holdOut, 1);
  const plan = batchPlan(training, quick);
  const inOrder = Array.from({ length: 30 }, (_, step) => plan(step));
  expect(inOrder.every(({ length }) => length === quick.batchSize)).toBe(true);
  for (const step of [29, 3, 17]) expect(batchPlan(training, quick)(step)).toEqual(inOrder[step]);
  expect(batchPlan(training, { ...quick, seed: 2 })(0)).not.toEqual(inOrder[0]);
});
