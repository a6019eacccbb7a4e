import { expectationOf, Random } from '@deixis/kernels/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareReports, formatComparison, parseBaseline, parseShape, reportPage } from './index.js';
import { suiteOf } from './shapes.js';
import { summarize } from './timing.js';
import { pickWinner } from './tune.js';

const entry = (name, samples, ours = false) => ({ name, ours, error: 0, ms: summarize(samples), gflops: 2, gbps: 1 });
const reportOf = (entries, kind = 'kernel', adapter = 'A GPU') => ({
  version: 1,
  adapter: { name: adapter, software: false },
  timer: 'timestamps',
  choices: [],
  ceilings: { gflops: 100, gbps: 10 },
  rows: [{ name: 'matmul 1x2x3', kind, entries }],
  failed: 0,
});
const slower = (now, before, kind) =>
  compareReports(reportOf(now, kind), parseBaseline(reportOf(before, kind), 'old.json')).slower;

test.each([
  ['a steady slowdown', [13, 13, 14], [10, 10, 11], 1],
  ['one despite an outlier in the baseline', [13, 13, 14], [10, 10, 50], 1],
  ['a change within the tolerance', [10.5, 10.5, 10.5], [10, 10, 10], 0],
  ["a change within the baseline's noise", [13, 13, 14], [6, 10, 11], 0],
  ['a noisy run', [10, 20, 30], [10, 10, 10], 0],
  ['a speed-up', [5, 5, 5], [10, 10, 10], 0],
])('a baseline judges %s', (_, now, before, expected) => {
  expect(slower([entry('tiled', now, true)], [entry('tiled', before, true)])).toBe(expected);
});

test("choosing a slower variant is a slowdown, and a peer's is none", () => {
  expect(slower([entry('a', [1]), entry('b', [2], true)], [entry('a', [1], true), entry('b', [2])])).toBe(1);
  const ours = entry('deixis', [1], true);
  expect(slower([ours, entry('peer', [9])], [ours, entry('peer', [2])], 'call')).toBe(0);
  const comparison = compareReports(reportOf([entry('a', [2])]), reportOf([entry('a', [1])]));
  expect(formatComparison(comparison)).toContain('SLOWER  matmul 1x2x3, a: 1.00 → 2.00 ms');
});

test('a baseline of another adapter, version or set of rows is refused', () => {
  const report = reportOf([entry('a', [1])]);
  expect(() => compareReports(report, reportOf([], 'kernel', 'B GPU'))).toThrow('is from "B GPU"');
  expect(() => compareReports(report, reportOf([]))).toThrow('none of the rows');
  expect(() => parseBaseline({ ...report, version: 2 }, 'old.json')).toThrow(/old.json is not .* At version/);
});

test('tuning takes a clear winner that is right, and otherwise keeps the present variant', () => {
  const wrong = { name: 'wrong', ours: false, fault: 'off' };
  expect(pickWinner([entry('a', [10], true), entry('b', [5]), wrong])).toBe('b');
  expect(pickWinner([entry('a', [9, 10, 11], true), entry('b', [9, 9.5, 10])])).toBe('a');
  expect(pickWinner([{ ...wrong, ours: true }, entry('b', [50])])).toBe('b');
});

test('the page has a plot and bars, fetches nothing, and keeps names as text', () => {
  const name = '"><script src="x"></script>';
  const entries = [entry('deixis', [1], true), entry(name, [4]), { name: 'off', fault: name }];
  const page = reportPage(reportOf(entries, 'call', name));
  expect(page).not.toMatch(/<script|http|NaN|undefined/);
  expect(page.match(/<circle/g)).toHaveLength(2);
  expect(page).toContain('width: 25%');
});

test('a shape is read in any case, with × or x', () => {
  expect(parseShape(' MatMul 2×3X4, transposeb batch=5 activation=gelu ')).toEqual({
    kernel: 'matmul',
    name: '2x3x4 transposeB batch=5 activation=gelu',
    problem: { m: 2, k: 3, n: 4, transposeB: true, batch: 5, activation: 'gelu' },
  });
  expect(parseShape('attention 2x1x3x4x5 mask').problem.maskRows).toBe(2);
  expect(parseShape('layerNorm 2x3 bias=false').problem).toMatchObject({ weight: true, bias: false });
});

test.each([
  ['conv 1x2', 'must start with one of matmul'],
  ['matmul 1x2', 'takes m x k x n'],
  ['softmax 0x2', 'above 0'],
  ['softmax 1.5x2', 'whole numbers'],
  ['softmax 1x2 constructor', 'no option "constructor"'],
  ['matmul 1x2x3 batch', 'batch=N'],
  ['matmul 1x2x3 activation=swish', 'gelu'],
  ['matmul 1x2x3 formatB=q8', 'multiple of 4'],
  ['conv2d 1x2x2x4x4x5 padding=0', 'window is larger'],
  ['conv2d 1x8x8x4x4x3 padding=-1', 'padding=N'],
  ['groupNorm 1x4x6x4', 'must divide'],
  ['topk 1x3x4', 'at most the number of columns'],
  ['nms 100000x100000', 'pairs of boxes'],
  ['matmul 99999x99999x99999', 'limit of 1 GiB'],
])('the shape "%s" is refused', (text, message) => {
  expect(() => parseShape(text)).toThrow(message);
});

test.each([
  ['conv2d 1x9x7x2x3x3 stride=2 bias', 5 * 4 * 3],
  ['conv2d 1x9x7x2x3x3 padding=0', 7 * 5 * 3],
  ['pool2d 1x9x7x2x2 operation=mean', 4 * 3 * 2],
  ['upsample 1x2x3x4x5x6', 5 * 6 * 4],
  ['groupNorm 2x3x4x2', 24],
  ['resize 9x7x4x5 filter=bicubic', 4 * 5 * 3],
  ['roiAlign 3x9x7x2x5 aligned', 3 * 5 * 5 * 2],
  ['topk 2x9x4', 8],
  ['nms 9x4', 4],
  ['deformableAttention 3x2x4x5x6 levels=2', 24],
])('the shape "%s" gives its kernel %d numbers to make', (text, length) => {
  const { kernel, problem } = JSON.parse(JSON.stringify(parseShape(text)));
  const suite = suiteOf(kernel);
  const [result] = Object.values(suite.reference(problem, suite.inputs(problem, new Random(1))));
  expect(result.filter(Number.isFinite)).toHaveLength(length);
});

test('a sampled reference agrees with the whole one', () => {
  const size = fc.integer({ min: 1, max: 9 });
  const flags = (...names) => Object.fromEntries(names.map((name) => [name, fc.boolean()]));
  const matmul = fc.record({
    m: size,
    k: size,
    n: size,
    batch: size,
    ...flags('transposeA', 'transposeB', 'sharedA', 'sharedB', 'bias', 'residual'),
  });
  const attention = fc
    .record({
      batch: size,
      heads: size,
      queries: size,
      keys: size,
      headSize: size,
      ...flags('causal', 'fused', 'mask'),
    })
    .map((each) => ({
      ...each,
      ...(each.fused && { keys: each.queries }),
      ...(each.mask && { maskRows: each.batch }),
    }));
  const packed = fc.record({
    m: size,
    k: fc.constant(8),
    n: size,
    transposeB: fc.constant(true),
    formatB: fc.constantFrom('f16', 'q8'),
  });
  for (const [kernel, problems] of [
    ['matmul', matmul],
    ['matmul', packed],
    ['attention', attention],
  ]) {
    const suite = suiteOf(kernel);
    const agrees = (problem) => {
      const inputs = suite.inputs(problem, new Random(1));
      const [{ out: sample }, { out: whole }] = [
        expectationOf(suite, problem, inputs, 1),
        suite.reference(problem, inputs),
      ];
      expect(sample.length).toBe(whole.length);
      for (const { start, values } of sample.rows) expect(values).toEqual(whole.slice(start, start + values.length));
    };
    fc.assert(fc.property(problems, agrees), { seed: 1, numRuns: 40 });
  }
});
