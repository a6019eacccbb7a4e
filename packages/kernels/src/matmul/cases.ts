import { packValues } from '../pack/reference.js';
import type { Case, Suite } from '../testing/suite.js';
import { type MatmulProblem, matmulKernel } from './plan.js';
import { matmulReference } from './reference.js';

function sized(m: number, k: number, n: number, note = '', rest: Partial<MatmulProblem> = {}): Case<MatmulProblem> {
  return { name: `${m}x${k}x${n} ${note}`.trim(), problem: { m, k, n, ...rest } };
}

const linear = { transposeB: true, bias: true };
const fused = { ...linear, activation: 'gelu', residual: true, keepPreactivation: true } as const;

export const matmulSuite: Suite<MatmulProblem> = {
  kernel: matmulKernel,
  reference: matmulReference,
  flops: ({ m, n, k, batch = 1 }) => 2 * batch * m * n * k,
  inputs: ({ m, n, k, batch = 1, sharedA, sharedB, transposeB, formatB = 'f32', bias, residual }, random) => ({
    a: random.floats((sharedA ? 1 : batch) * m * k),
    b: packValues(random.floats((sharedB ? 1 : batch) * k * n), formatB, transposeB ? k : n),
    ...(bias && { bias: random.floats(n) }),
    ...(residual && { residual: random.floats(batch * m * n) }),
  }),
  cases: [
    sized(1, 1, 1),
    sized(17, 31, 33, 'fused', fused),
    sized(33, 65, 1, 'both transposed', { transposeA: true, transposeB: true }),
    sized(259, 168, 72, 'fused', fused),
    sized(12, 301, 20, 'batched, A transposed', { batch: 3, transposeA: true, activation: 'tanh' }),
    sized(5, 260, 7, 'batched, A shared', { batch: 2, sharedA: true, bias: true, activation: 'relu' }),
    sized(3, 8, 4, 'batched, B shared', { batch: 5, sharedB: true, residual: true }),
    sized(1, 4, 50_257, 'linear', linear),
    sized(9, 44, 35, 'q8 linear', { ...linear, formatB: 'q8' }),
    sized(102, 516, 1028, 'linear, large blocks', linear),
    sized(3, 0, 4, 'writes zeros'),
    sized(0, 4, 4),
    { ...sized(1, 1, 1, 'batch 65,537', { batch: 65_537 }), huge: true },
    { ...sized(8, 24, 28, 'paged', linear), paged: true },
    {
      ...sized(1, 768, 4, 'f16, sum beyond f16', { formatB: 'f16' }),
      inputs: () => ({
        a: new Float32Array(768).fill(10),
        b: packValues(new Float32Array(4 * 768).fill(10), 'f16', 4),
      }),
    },
    { ...sized(128, 768, 768), benchmark: true },
    { ...sized(32, 768, 3072, 'B transposed', { transposeB: true }), benchmark: true },
    { ...sized(1, 768, 3072, 'B transposed', { transposeB: true }), benchmark: true },
    { ...sized(1, 768, 3072, 'B transposed, f16', { transposeB: true, formatB: 'f16' }), benchmark: true },
    { ...sized(1, 768, 3072, 'B transposed, q8', { transposeB: true, formatB: 'q8' }), benchmark: true },
    { ...sized(384, 512, 384, 'A transposed', { transposeA: true }), benchmark: true },
  ],
};
