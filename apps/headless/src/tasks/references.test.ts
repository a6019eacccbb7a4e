import { formatLabel } from '@deixis/dialogue';
import { expect, test } from 'vitest';
import { scoring } from './references.js';

const lines = (model, ...types) =>
  types
    .map((type, dialogue) =>
      formatLabel({
        dialogue,
        turn: 0,
        model,
        references: [{ type, attributes: '', position: '' }],
        messages: [{ role: 'user', content: `How much is the ${type}?` }],
      }),
    )
    .join('');
const files = { 'train.jsonl': lines('big', 'mug', 'hat', 'hat'), 'dev.jsonl': lines('big', 'hat', 'lamp') };

async function score({ baseline = null, predictions }) {
  const data = { name: 'labels', read: async (name) => new TextEncoder().encode(files[name]) };
  const text = () => predictions && { name: 'guesses', text: predictions };
  return (await scoring.evaluate({ data, split: 'dev', settings: { baseline }, folder: () => {}, text })).scores;
}

test('eval references scores the baselines, and predictions on the turns that they have', async () => {
  expect(await score({ baseline: 'commonest' })).toMatchObject({ turns: 2, exact: 0.5, labelledBy: ['big'] });
  expect(await score({ baseline: 'rules' })).toMatchObject({ exact: 1 });
  const some = await score({ predictions: lines('small', 'mug') });
  expect(some).toMatchObject({ turns: 1, omitted: 1, f1: 0, predictedBy: ['small'] });
  await expect(score({ baseline: 'all' })).rejects.toThrow('--baseline rules or --baseline commonest');
});
