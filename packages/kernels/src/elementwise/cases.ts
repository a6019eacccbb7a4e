import { type Shape, sizeOf } from '../core/shape.js';
import type { Case, Suite } from '../testing/suite.js';
import { ACTIVATIONS, type ElementwiseOperation } from './operations.js';
import { type ElementwiseProblem, elementwiseKernel } from './plan.js';
import { elementwiseReference } from './reference.js';

function broadcast(
  operation: ElementwiseOperation,
  shape: Shape,
  ...inputs: (Shape | number)[]
): Case<ElementwiseProblem> {
  const name = `${operation} ${inputs.map((input) => JSON.stringify(input)).join(' ')}`;
  return { name, problem: { operation, shape, inputs } };
}

/** Where drivers' tanh and exp overflow, among ordinary values. */
const EXTREMES = [44, -44, 89, -89, 1000, -1000, 10.2, -13.24, 100, 1e20, -1e20, 1e-4, -0.14, 0.15];

function overRange(
  operation: ElementwiseOperation,
  arity: number,
  values: 'extreme' | 'positive' | 'any',
): Case<ElementwiseProblem> {
  return {
    ...broadcast(operation, [64], ...Array.from({ length: arity }, () => [64])),
    name: `${operation} on ${values} values`,
    inputs(random) {
      const a = values === 'positive' ? random.floats(64, 5, 5.01) : random.floats(64, 4);
      if (values === 'extreme') a.set(EXTREMES);
      return { a, ...(operation.startsWith('bce') && { b: random.floats(64, 0.5, 0.5) }) };
    },
  };
}

export const elementwiseSuite: Suite<ElementwiseProblem> = {
  kernel: elementwiseKernel,
  reference: elementwiseReference,
  inputs: ({ inputs }, random) =>
    Object.fromEntries(
      inputs.flatMap((input, i) => (typeof input === 'number' ? [] : [['abc'[i], random.floats(sizeOf(input), 3)]])),
    ),
  cases: [
    ...ACTIVATIONS.flatMap((name) => [overRange(name, 1, 'extreme'), overRange(`${name}-backward`, 2, 'extreme')]),
    ...(['neg', 'abs', 'exp', 'sin'] as const).flatMap((name) => [
      overRange(name, 1, 'any'),
      overRange(`${name}-backward`, 2, 'any'),
    ]),
    ...(['log', 'sqrt'] as const).flatMap((name) => [
      overRange(name, 1, 'positive'),
      overRange(`${name}-backward`, 2, 'positive'),
    ]),
    overRange('bce', 2, 'extreme'),
    overRange('bce-backward', 3, 'extreme'),
    broadcast('add', [2, 3, 8], [2, 3, 8], [8]),
    broadcast('sub', [2, 3, 8], [2, 1, 8], [3, 1]),
    broadcast('mul', [3, 5, 7, 2, 3], [3, 1, 7, 1, 3], [5, 1, 2, 1]),
    broadcast('div', [33], 2, [33]),
    broadcast('maximum', [], [], 0.5),
    {
      ...broadcast('maximum', [2], [2], 0),
      name: 'maximum with a NaN',
      inputs: () => ({ a: Float32Array.of(Number.NaN, 1) }),
    },
    broadcast('minimum', [5, 4], [5, 4], [1]),
    broadcast('maximum-backward', [3, 4], [3, 1], [4], [3, 4]),
    broadcast('div-backward', [3, 5], [3, 5], [5], [3, 5]),
    broadcast('identity', [7], 1.5),
    broadcast('add', [2, 0], [2, 0], [2, 1]),
    // Over 65,535 workgroups, as the size is odd and each thread takes one element.
    { ...broadcast('add', [4097, 4097], [4097, 1], [4097]), huge: true },
    { ...broadcast('mul', [50, 12], [50, 12], [12]), paged: true },
    { ...broadcast('add', [1024, 768], [1024, 768], [768]), benchmark: true },
    { ...broadcast('gelu', [128, 3072], [128, 3072]), benchmark: true },
  ],
};
