import { expect, test } from 'vitest';
import { Random } from '../random.js';
import { Regression, sigmoid } from './regression.js';

test('a regression recovers the weights that made its labels, and a penalty shrinks them', () => {
  const random = new Random(3);
  const truth = [1.5, -2, 0];
  const cases = Array.from({ length: 4000 }, () => {
    const values = truth.map(() => 2 * random.uniform() - 1);
    const label = random.chance(sigmoid(values.reduce((sum, value, at) => sum + value * truth[at], 0)));
    return { cues: values.map((value, at) => [at, value]), labels: [label] };
  });
  const fit = (penalty) => [...Regression.fit(cases, { buckets: 3, outputs: 1, penalty, seed: 1 }).table];
  for (const [at, weight] of fit(0).entries()) expect(Math.abs(weight - truth[at])).toBeLessThan(0.2);
  expect(Math.hypot(...fit(300))).toBeLessThan(0.7 * Math.hypot(...truth));
});
