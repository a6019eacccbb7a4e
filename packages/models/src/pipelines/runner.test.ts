import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planBatches } from './runner.js';

test('batches hold each text once, within their bounds on texts, tokens and padding', () => {
  const check = (lengths, batchSize) => {
    const batches = planBatches(lengths, batchSize);
    expect(batches.flat().sort((a, b) => a - b)).toEqual([...lengths.keys()]);
    for (const batch of batches) {
      const padded = batch.length * Math.max(...batch.map((index) => lengths[index]));
      expect(batch.length).toBeLessThanOrEqual(batchSize);
      expect(padded).toBeLessThanOrEqual(4096);
      expect(batch.reduce((padding, index) => padding - lengths[index], padded)).toBeLessThanOrEqual(128);
    }
  };
  const lengths = fc.array(fc.integer({ min: 2, max: 512 }), { maxLength: 300, size: 'max' });
  fc.assert(fc.property(lengths, fc.integer({ min: 1, max: 100 }), check), { seed: 1 });
});

test('texts of one length fill their batches', () => {
  expect(planBatches(new Array(70).fill(10)).map((batch) => batch.length)).toEqual([64, 6]);
});
