import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { argmax, createRuntime, expand, sample } from '../index.js';

const rt = await createRuntime({ limits: 'default' });
afterAll(() => rt.destroy());

test('argmax finds the first of the largest', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 1, maxLength: 99, size: 'max' }),
      async (values) => {
        expect([...(await argmax(rt.tensor(values)).read())]).toEqual([values.indexOf(Math.max(...values))]);
      },
    ),
    { seed: 1, numRuns: 30 },
  ));

const DRAWS = 20_000;
const probabilities = [0.1, 0.4, 0, 0.2, 0.3];

test.each([
  [{}, probabilities],
  [{ temperature: 0.5 }, [1, 16, 0, 4, 9]],
  [{ topK: 3 }, [0, 4, 0, 2, 3]],
  [{ topP: 0.75 }, [0, 4, 0, 2, 3]],
  // After top-k, the first two hold 7/9.
  [{ topK: 3, topP: 0.75 }, [0, 4, 0, 0, 3]],
])('with %j, draws follow the distribution', async (options, weights) => {
  const logits = expand(rt.tensor(probabilities.map(Math.log)), [DRAWS, 5]);
  const draws = await sample(logits, { ...options, seed: 1 }).read();
  const total = weights.reduce((a, b) => a + b);
  for (const [index, weight] of weights.entries()) {
    const p = weight / total;
    const count = draws.filter((draw) => draw === index).length;
    expect(Math.abs(count - DRAWS * p)).toBeLessThanOrEqual(4 * Math.sqrt(DRAWS * p * (1 - p)));
  }
});

test("draws differ by step, and by default follow the runtime's seed", async () => {
  const draw = (options) => sample(rt.zeros([50, 5]), options).read();
  expect(await draw({ seed: 1, step: 1 })).not.toEqual(await draw({ seed: 1, step: 0 }));
  rt.seed(3);
  const first = await draw();
  expect(await draw()).not.toEqual(first);
  rt.seed(3);
  expect(await draw()).toEqual(first);
});

test('an empty row is refused', () => expect(() => argmax(rt.zeros([2, 0]))).toThrow(/nothing to pick/));
