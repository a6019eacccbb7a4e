import fc from 'fast-check';
import { expect, test } from 'vitest';
import { epochBatches } from './order.js';
import { rateAt, type Schedule } from './settings.js';

test.each<[Schedule, number[]]>([
  [{ kind: 'constant', warmUp: 0 }, [1, 1, 1, 1, 1, 1]],
  [{ kind: 'linear', warmUp: 1 / 3 }, [0.5, 1, 1, 0.75, 0.5, 0.25]],
  [{ kind: 'linear', warmUp: 0.1, total: 100 }, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]],
  [{ kind: 'cosine', warmUp: 1 / 3 }, [0.5, 1, 1, 0.854, 0.5, 0.146]],
  [{ kind: 'step', warmUp: 1 / 3, warmUpFrom: 0.5, drops: [0.5, 5 / 6], factor: 0.5 }, [0.75, 1, 1, 0.5, 0.5, 0.25]],
])('the schedule %j', (schedule, rates) => {
  expect(rates.map((_, step) => rateAt(step, schedule, 6))).toEqual(rates.map((rate) => expect.closeTo(rate)));
});

test('an epoch shows each item once, and a batch depends on its index alone', () => {
  const sizes = [fc.integer({ min: 1, max: 150 }), fc.integer({ min: 1, max: 9 }), fc.nat(3)] as const;
  const property = fc.property(...sizes, (count, batchSize, epoch) => {
    const items = Array.from({ length: count }, (_, at) => at);
    const plan = () => epochBatches(items, { batchSize, seed: 1, sizeOf: (item) => item % 7 });
    const [batchAt, length] = [plan(), Math.ceil(count / batchSize)];
    const batches = Array.from({ length: (epoch + 1) * length }, (_, at) => batchAt(at)).slice(-length);
    expect(batches.flat().sort((a, b) => a - b)).toEqual(items);
    expect(plan()(epoch * length)).toEqual(batches[0]);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});
