import type { Case, Suite } from '../testing/suite.js';
import { type SampleProblem, sampleKernel } from './plan.js';
import { sampleReference } from './reference.js';

function sized(rows: number, columns: number, note: string, rest: Partial<SampleProblem> = {}): Case<SampleProblem> {
  return { name: `${rows}x${columns} ${note}`, problem: { rows, columns, ...rest } };
}

const nucleus = { temperature: 0.8, topK: 50, topP: 0.9, seed: 0xfffffff0, step: 7 };

export const sampleSuite: Suite<SampleProblem> = {
  kernel: sampleKernel,
  reference: sampleReference,
  inputs: ({ rows, columns }, random) => ({ x: random.floats(rows * columns, 6) }),
  cases: [
    sized(3, 1, 'argmax'),
    sized(0, 3, 'argmax'),
    { ...sized(3, 1000, 'argmax, paged'), paged: true },
    { ...sized(65_537, 2, 'argmax'), huge: true },
    {
      ...sized(2, 50_257, 'argmax, ties and the last column'),
      inputs: (random) => ({ x: Float32Array.from(random.integers(2 * 50_257, 1000)).fill(1000, -1) }),
    },
    {
      ...sized(4, 3, 'argmax, special values'),
      inputs: () => ({
        x: Float32Array.of(-Infinity, -Infinity, -Infinity, -1, -0, 0, Infinity, NaN, NaN, -Infinity, -3e38, -3.1e38),
      }),
    },
    sized(2, 50_257, 'temperature', { temperature: 1.5, seed: 1 }),
    sized(2, 50_257, 'top-k, top-p', nucleus),
    sized(40, 33, 'top-k', { temperature: 100, topK: 3, seed: 2 }),
    sized(40, 33, 'top-p', { temperature: 4, topP: 0.3, seed: 3 }),
    sized(9, 33, 'tiny top-p, huge top-k', { temperature: 1, topK: 2 ** 32, topP: 1e-50 }),
    sized(9, 33, 'tiny temperature', { temperature: 1e-20 }),
    {
      ...sized(40, 33, 'top-k, top-p, ties and banned tokens near -60,000', { ...nucleus, topK: 12 }),
      inputs: (random) => ({ x: Float32Array.from(random.integers(40 * 33, 5), (n) => (n ? n - 60_000 : -Infinity)) }),
    },
    { ...sized(1, 50_257, 'argmax'), benchmark: true },
    { ...sized(1, 50_257, 'top-k, top-p', nucleus), benchmark: true },
  ],
};
