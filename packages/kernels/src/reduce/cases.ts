import type { Case, Suite } from '../testing/suite.js';
import { type ReduceProblem, reduceKernel } from './plan.js';
import { reduceReference } from './reference.js';

function over(operation: 'sum' | 'max', outer: number, length: number, inner: number, rest = {}): Case<ReduceProblem> {
  return {
    name: [operation, `${outer}x${length}x${inner}`, ...Object.keys(rest)].join(' '),
    problem: { operation, outer, length, inner, ...rest },
  };
}

export const reduceSuite: Suite<ReduceProblem> = {
  kernel: reduceKernel,
  reference: reduceReference,
  // All negative, so that a maximum that starts from zero fails.
  inputs: ({ outer, length, inner, factor }, random) => ({
    x: random.floats(outer * length * inner, 1, -2),
    ...(factor && { factor: random.floats(outer * length * inner, 1, 0.5) }),
  }),
  cases: [
    ...(['sum', 'max'] as const).flatMap((operation) => [
      over(operation, 1, 1, 1),
      over(operation, 3, 33, 5),
      over(operation, 2, 4099, 8),
      over(operation, 5, 64, 1),
      over(operation, 1, 300_001, 1),
    ]),
    over('sum', 1, 700, 12, { factor: true, scale: 0.25 }),
    over('sum', 2, 20_000, 1, { factor: true }),
    {
      ...over('max', 2, 3, 1),
      name: 'max with a NaN',
      inputs: () => ({ x: Float32Array.of(1, Number.NaN, 3, 4, 5, 6) }),
    },
    over('sum', 3, 0, 4),
    over('sum', 65_537, 2, 1),
    { ...over('sum', 3, 10, 12), paged: true },
    { ...over('sum', 1, 1024, 768), benchmark: true },
    { ...over('sum', 1, 2 ** 22, 1), benchmark: true },
  ],
};
