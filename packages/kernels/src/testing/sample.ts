import type { AttentionProblem } from '../attention/plan.js';
import { attentionReference } from '../attention/reference.js';
import { forEachTap } from '../common/windows/reference.js';
import { type Conv2dProblem, convAsMatmul, windowSizes } from '../conv/plan.js';
import { conv2dReference } from '../conv/reference.js';
import type { MatmulProblem } from '../matmul/plan.js';
import { matmulReference } from '../matmul/reference.js';
import { unpackValues } from '../pack/reference.js';
import { Random } from './random.js';
import type { Inputs, Outputs, Suite } from './suite.js';

/** Some rows of a result whose whole reference would take too long. */
export interface Sample {
  /** Of the whole result. */
  length: number;
  rows: { start: number; values: ArrayLike<number> }[];
}

export type Expected = Record<string, Outputs[string] | Sample>;

/** About a second of a float64 reference. */
const REFERENCE_FLOPS = 4e8;
const FEWEST_ROWS = 16;

/** The first row, the last, and one at random from each stretch between. */
function pickRows(rows: number, share: number): number[] {
  const count = Math.min(rows, Math.max(FEWEST_ROWS, Math.floor(rows * share)));
  const random = new Random(1);
  const picks = Array.from({ length: count }, (_, i) => Math.floor(((i + random.next()) * rows) / count));
  return [...new Set([0, ...picks, rows - 1])];
}

/** The `index`th of `count` equal parts. */
function part(values: Inputs[string], index: number, count: number): Inputs[string] {
  const size = values.length / count;
  return values.subarray(index * size, (index + 1) * size);
}

function gather(values: Inputs[string], count: number, width: number, start: (row: number) => number): Float32Array {
  const gathered = new Float32Array(count * width);
  for (let row = 0; row < count; row++) gathered.set(values.subarray(start(row), start(row) + width), row * width);
  return gathered;
}

function sampleMatmul(problem: MatmulProblem, inputs: Inputs, share: number): Sample {
  const { m, n, k, batch = 1, transposeA, transposeB, sharedA, sharedB, formatB = 'f32' } = problem;
  const wholeB = unpackValues(inputs.b, formatB, transposeB ? k : n);
  const rows = pickRows(batch * m, share).map((index) => {
    const [matrix, row] = [Math.floor(index / m), index % m];
    const a = sharedA ? inputs.a : part(inputs.a, matrix, batch);
    const operands = {
      ...inputs,
      a: transposeA ? gather(a, k, 1, (i) => i * m + row) : part(a, row, m),
      b: sharedB || batch === 1 ? wholeB : part(inputs.b, matrix, batch),
      ...(problem.residual && { residual: part(inputs.residual, index, batch * m) }),
    };
    return { start: index * n, values: matmulReference({ ...problem, m: 1, batch: 1, formatB: 'f32' }, operands).out };
  });
  return { length: batch * m * n, rows };
}

function sampleConv2d(problem: Conv2dProblem, inputs: Inputs, share: number): Sample {
  const { channels, filters, kernel, scale, bias, residual, activation } = problem;
  const { m, k } = convAsMatmul(problem);
  const single = { batch: 1, height: kernel[0], width: kernel[1], channels, filters, kernel };
  const rows = pickRows(m, share).map((window) => {
    const x = new Float32Array(k);
    forEachTap(windowSizes(problem), window, (tap, pixel) => {
      x.set(inputs.x.subarray(pixel * channels, (pixel + 1) * channels), tap * channels);
    });
    const operands = { ...inputs, x, ...(residual && { residual: part(inputs.residual, window, m) }) };
    return {
      start: window * filters,
      values: conv2dReference({ ...single, scale, bias, residual, activation }, operands).out,
    };
  });
  return { length: m * filters, rows };
}

function sampleAttention(problem: AttentionProblem, { q, k = q, v = q, keyMask }: Inputs, share: number): Sample {
  const { batch, heads, queries, keys, headSize, maskRows, causal, scale, fused } = problem;
  const width = heads * headSize;
  // Fused, each token holds its query, key and value in turn.
  const [stride, keyOffset, valueOffset] = fused ? [3 * width, width, 2 * width] : [width, 0, 0];
  const count = batch * queries * heads;
  const rows = pickRows(count, share).map((index) => {
    const [matrix, query] = [Math.floor(index / (queries * heads)), Math.floor(index / heads) % queries];
    const seen = causal ? Math.min(keys, query + 1) : keys;
    const startOf = (token: number): number => token * stride + (index % heads) * headSize;
    const operands = {
      q: gather(q, 1, headSize, () => startOf(matrix * queries + query)),
      k: gather(k, seen, headSize, (key) => startOf(matrix * keys + key) + keyOffset),
      v: gather(v, seen, headSize, (key) => startOf(matrix * keys + key) + valueOffset),
      ...(maskRows && { keyMask: part(keyMask, Math.floor((matrix * maskRows) / batch), maskRows) }),
    };
    const single = { batch: 1, heads: 1, queries: 1, keys: seen, headSize, scale, maskRows: maskRows && 1 };
    return { start: index * headSize, values: attentionReference(single, operands).out };
  });
  return { length: count * headSize, rows };
}

/** The float64 result: whole, or for a long matmul, convolution or attention with one output, a sample of its rows. */
export function expectationOf(suite: Suite, problem: unknown, inputs: Inputs, flops = REFERENCE_FLOPS): Expected {
  const share = flops / (suite.flops?.(problem) ?? 0);
  if (share < 1 && suite.kernel.name === 'matmul') {
    const matmul = problem as MatmulProblem;
    if (!matmul.keepPreactivation) return { out: sampleMatmul(matmul, inputs, share) };
  }
  if (share < 1 && suite.kernel.name === 'conv2d')
    return { out: sampleConv2d(problem as Conv2dProblem, inputs, share) };
  if (share < 1 && suite.kernel.name === 'attention') {
    const attention = problem as AttentionProblem;
    if (!attention.keepStatistics && !attention.dropout) return { out: sampleAttention(attention, inputs, share) };
  }
  return suite.reference(problem, inputs);
}
