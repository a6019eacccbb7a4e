import type { Inputs, Suite } from '../testing/suite.js';
import { type ConvertProblem, convertKernel } from './plan.js';
import { convertReference } from './reference.js';

function halves(count: number): () => Inputs {
  return () => ({ x: new Int32Array(Uint16Array.from({ length: count }, (_, bits) => bits).buffer) });
}

export const convertSuite: Suite<ConvertProblem> = {
  kernel: convertKernel,
  reference: convertReference,
  inputs: ({ from, size, columns = size }, random) => ({
    x: from === 'f32' ? random.floats(size, 1000) : random.integers(size, 2 ** 32),
    ...(from === 'q8' && { scales: random.floats(size / columns) }),
  }),
  cases: [
    { name: 'every f16', problem: { from: 'f16', size: 2 ** 16 }, inputs: halves(2 ** 16) },
    { name: 'subnormal f16, odd count', problem: { from: 'f16', size: 1023 }, inputs: halves(1024) },
    { name: 'bf16, odd count', problem: { from: 'bf16', size: 333 } },
    { name: 'q8 7x33', problem: { from: 'q8', size: 7 * 33, columns: 33 } },
    { name: 'q8, paged', problem: { from: 'q8', size: 200, columns: 10 }, paged: true },
    { name: 'i32', problem: { from: 'i32', size: 33 } },
    { name: 'f32', problem: { from: 'f32', size: 33 } },
    { name: 'empty', problem: { from: 'f16', size: 0 } },
  ],
};
