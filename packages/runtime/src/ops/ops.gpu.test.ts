import { sizeOf } from '@deixis/kernels';
import {
  attentionReference,
  crossEntropyReference,
  elementwiseReference,
  judgeValues,
  layerNormReference,
  matmulReference,
  Random,
  softmaxReference,
  sumOver,
  tabulate,
} from '@deixis/kernels/testing';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import * as library from '../index.js';

const ops = { ...library };
const rt = await ops.createRuntime({ limits: 'default' });
afterAll(() => rt.destroy());

/** Compares values with a float64 reference, and gradients with central differences of that reference. */
async function check(shapes, op, reference, { shape, positive = false, runtime = rt } = {}) {
  const random = new Random(7);
  const values = shapes.map((each) => random.floats(sizeOf(each), 1.5, positive ? 2 : 0));
  const exact = values.map((each) => Float64Array.from(each));
  const expected = reference(...exact);
  const weights = random.floats(expected.length);
  const before = runtime.stats().liveBytes;

  let out;
  const reading = runtime.scope(() => {
    const parameters = new Map(values.map((each, i) => [`${i}`, runtime.tensor(each, shapes[i])]));
    const result = ops.valueAndGrad(parameters, () => {
      runtime.seed(3);
      const y = op(...parameters.values());
      if (shape) expect(y.shape).toEqual(shape);
      out = y.read();
      return ops.sum(ops.mul(y, runtime.tensor(weights, y.shape)));
    });
    expect([...result.gradients.values()].map((each) => each.shape)).toEqual(shapes);
    return Promise.all([...result.gradients.values()].map((each) => each.read()));
  });
  expect(runtime.stats().liveBytes).toBe(before);
  const gradients = await reading;
  expect(judgeValues('out', await out, expected).fault).toBeUndefined();

  exact.forEach((input, i) => {
    const lossWith = (at, step) => {
      const moved = reference(...exact.with(i, input.with(at, input[at] + step)));
      return sumOver(moved.length, (j) => moved[j] * weights[j]);
    };
    const slopes = input.map((_, at) => (lossWith(at, 1e-6) - lossWith(at, -1e-6)) / 2e-6);
    // Offset, so that the differences' own rounding noise around a true zero is not judged against itself.
    const offset = (each) => Float64Array.from(each, (value) => value + 0.01);
    expect(judgeValues(`gradient ${i}`, offset(gradients[i]), offset(slopes)).fault).toBeUndefined();
  });
}

const indexOf = (coordinates, shape) => shape.reduce((index, size, dim) => index * size + coordinates[dim], 0);
const coordinatesOf = (index, shape) =>
  shape.map((size, dim) => Math.floor(index / sizeOf(shape.slice(dim + 1))) % size);
/** A reference for a layout change, from where each output element comes. */
const moved = (from, to, source) => (x) => tabulate(sizeOf(to), (i) => x[indexOf(source(coordinatesOf(i, to)), from)]);
const mapped = (operation, shape, inputs) => (a, b) => elementwiseReference({ operation, shape, inputs }, { a, b }).out;
const stretched = (x, from, to) => mapped('identity', to, [from])(x);
const property = (arbitrary, run) => fc.assert(fc.asyncProperty(arbitrary, run), { seed: 1, numRuns: 15 });
const shapes = (minLength) => fc.array(fc.integer({ min: 1, max: 4 }), { minLength, maxLength: 4 });
const withFlags = (shape) => fc.tuple(fc.constant(shape), fc.array(fc.boolean(), { minLength: 4, maxLength: 4 }));

describe('elementwise', () => {
  test.each(['neg', 'abs', 'exp', 'log', 'sqrt', 'tanh', 'sigmoid', 'relu', 'silu', 'gelu'])('%s', (name) =>
    check([[3, 4]], ops[name], mapped(name, [12], [[12]]), { positive: ['log', 'sqrt'].includes(name) }),
  );

  test('gelu with tanh', () =>
    check([[7]], (x) => ops.gelu(x, { approximate: 'tanh' }), mapped('gelu-tanh', [7], [[7]])));

  test.each(['add', 'sub', 'mul', 'div', 'maximum', 'minimum'])('%s broadcasts both ways', (name) => {
    const inputs = [
      [2, 1, 3],
      [5, 1],
    ];
    return check(inputs, ops[name], mapped(name, [2, 5, 3], inputs), { shape: [2, 5, 3], positive: true });
  });

  test('a number on either side', () =>
    check(
      [[5]],
      (x) => ops.div(3, ops.sub(x, 7)),
      (x) => x.map((v) => 3 / (v - 7)),
    ));
  test('a tensor used twice', () =>
    check(
      [[5]],
      (x) => ops.add(ops.mul(x, x), x),
      (x) => x.map((v) => v * v + v),
    ));

  test('any pair of shapes that broadcast', () =>
    property(shapes(0).chain(withFlags), ([shape, flags]) => {
      const inputs = [shape, shape.map((size, dim) => (flags[dim] ? 1 : size)).slice(Number(flags[3]))];
      return check(inputs, ops.mul, mapped('mul', shape, inputs), { shape });
    }));

  test('cast', async () => {
    const integers = ops.cast(rt.tensor([-1.9, 0.5, 7.9]), 'i32');
    expect(await integers.read()).toEqual(Int32Array.of(-1, 0, 7));
    expect(await ops.cast(integers, 'f32').read()).toEqual(Float32Array.of(-1, 0, 7));
  });

  test('dropout drops its share, afresh each call, and passes the gradient through the same mask', async () => {
    const x = rt.full([20_000], 1);
    let out;
    const { gradients } = ops.valueAndGrad(new Map([['x', x]]), () => {
      out = ops.dropout(x, { p: 0.2 }).keep();
      return ops.sum(out);
    });
    const [first, second] = await Promise.all([out.read(), ops.dropout(x, { p: 0.2 }).read()]);
    expect(new Set(first)).toEqual(new Set([0, 1.25]));
    expect(first.filter((value) => value === 0).length / 20_000).toBeCloseTo(0.2, 1.7);
    expect(first.filter((value, i) => value === 0 && second[i] === 0).length / 20_000).toBeCloseTo(0.04, 2);
    expect(await gradients.get('x').read()).toEqual(first);
    expect(await ops.dropout(x, { training: false }).read()).toEqual(await x.read());
  });
});

describe('matmul', () => {
  test.each([
    [false, false],
    [false, true],
    [true, false],
    [true, true],
  ])('batched, transposeA %s, transposeB %s', (transposeA, transposeB) =>
    check(
      [transposeA ? [2, 5, 3] : [2, 3, 5], transposeB ? [2, 7, 5] : [2, 5, 7]],
      (a, b) => ops.matmul(a, b, { transposeA, transposeB }),
      (a, b) => matmulReference({ batch: 2, m: 3, k: 5, n: 7, transposeA, transposeB }, { a, b }).out,
      { shape: [2, 3, 7] },
    ),
  );

  test.each([
    [
      [2, 1, 3, 2],
      [3, 2, 1],
      [2, 3],
      [2, 3, 3, 1],
    ],
    [[3, 2], [2, 2, 1], [2], [2, 3, 1]],
    [[2, 3, 2], [2, 1], [2], [2, 3, 1]],
  ])('%j by %j', (left, right, leading, shape) =>
    check(
      [left, right],
      ops.matmul,
      (a, b) => {
        const operands = { a: stretched(a, left, [...leading, 3, 2]), b: stretched(b, right, [...leading, 2, 1]) };
        return matmulReference({ batch: sizeOf(leading), m: 3, k: 2, n: 1 }, operands).out;
      },
      { shape },
    ),
  );

  test.each([
    [[3], [3], 1, 1, []],
    [[2, 3], [3], 2, 1, [2]],
    [[3], [3, 2], 1, 2, [2]],
  ])('vectors: %j by %j', (left, right, m, n, shape) =>
    check([left, right], ops.matmul, (a, b) => matmulReference({ m, k: 3, n }, { a, b }).out, { shape }),
  );

  test('linear with everything fused', () =>
    check(
      [[2, 3, 5], [4, 5], [4], [2, 3, 4]],
      (x, weight, bias, residual) => ops.linear(x, weight, { bias, residual, activation: 'gelu' }),
      (a, b, bias, residual) => {
        const problem = { m: 6, k: 5, n: 4, transposeB: true, bias: true, residual: true, activation: 'gelu' };
        return matmulReference(problem, { a, b, bias, residual }).out;
      },
    ));
});

describe('normalisation', () => {
  test('layerNorm with a residual', () =>
    check(
      [[2, 3, 7], [2, 3, 7], [7], [7]],
      (x, residual, weight, bias) => ops.layerNorm(x, { residual, weight, bias }),
      (x, residual, weight, bias) => {
        const problem = { rows: 6, columns: 7, eps: 1e-5, residual: true, weight: true, bias: true };
        return layerNormReference(problem, { x, residual, weight, bias }).out;
      },
    ));

  test('bare layerNorm', () =>
    check([[2, 8]], ops.layerNorm, (x) => layerNormReference({ rows: 2, columns: 8, eps: 1e-5 }, { x }).out));
  test('softmax', () => check([[3, 5]], ops.softmax, (x) => softmaxReference({ rows: 3, columns: 5 }, { x }).out));

  test('logSoftmax along the first dimension', () =>
    check(
      [[2, 3]],
      (x) => ops.logSoftmax(x, { dim: 0 }),
      (x) => x.map((v, i) => v - Math.log(Math.exp(x[i % 3]) + Math.exp(x[3 + (i % 3)]))),
    ));

  test('normalize', () => check([[2, 2]], ops.normalize, (x) => x.map((v, i) => v / Math.hypot(v, x[i ^ 1]))));
});

describe('attention', () => {
  const sizes = { batch: 2, heads: 2, queries: 3, keys: 5, headSize: 3 };
  const mask = Int32Array.of(0, 1, 1, 0, 1, 1, 1, 1, 0, 0);
  const merged = [
    [2, 3, 6],
    [2, 5, 6],
    [2, 5, 6],
  ];

  test('cross-attention with a key mask, causal', () =>
    check(
      merged,
      (q, k, v) => ops.attention(q, k, v, { heads: 2, causal: true, keyMask: rt.tensor(mask, [2, 5]) }),
      (q, k, v) => attentionReference({ ...sizes, causal: true, maskRows: 2 }, { q, k, v, keyMask: mask }).out,
    ));

  test("in PyTorch's layout", () =>
    check(
      [
        [2, 2, 3, 3],
        [2, 2, 5, 3],
        [2, 2, 5, 3],
      ],
      (q, k, v) => ops.attention(q, k, v, { scale: 0.3, keyMask: rt.tensor([...mask], [2, 5]) }),
      (q, k, v) =>
        attentionReference({ ...sizes, batch: 4, heads: 1, scale: 0.3, maskRows: 2 }, { q, k, v, keyMask: mask }).out,
    ));

  test('with dropout', () => {
    rt.seed(3);
    const dropout = { p: 0.3, seed: rt.nextSeed() };
    return check(
      merged,
      (q, k, v) => ops.attention(q, k, v, { heads: 2, dropout: 0.3 }),
      (q, k, v) => attentionReference({ ...sizes, dropout }, { q, k, v }).out,
    );
  });
});

describe('reductions', () => {
  test.each([
    ['sum', (values) => values.reduce((a, b) => a + b)],
    ['mean', (values) => values.reduce((a, b) => a + b) / values.length],
    ['amax', (values) => Math.max(...values)],
  ])('%s over any dimensions', (name, reduce) =>
    property(shapes(1).chain(withFlags), ([shape, flags]) => {
      const dim = [...shape.keys()].filter((each) => flags[each]);
      const kept = shape.map((size, each) => (flags[each] ? 1 : size));
      const groupOf = (i) =>
        indexOf(
          coordinatesOf(i, shape).map((at, each) => at % kept[each]),
          kept,
        );
      const reference = (x) => tabulate(sizeOf(kept), (group) => reduce(x.filter((_, i) => groupOf(i) === group)));
      return check([shape], (x) => ops[name](x, { dim }), reference, {
        shape: shape.filter((_, each) => !flags[each]),
      });
    }),
  );

  test('equal maxima share the gradient', async () => {
    const x = rt.tensor([1, 3, 3]);
    const { gradients } = ops.valueAndGrad(new Map([['x', x]]), () => ops.amax(x));
    expect([...(await gradients.get('x').read())]).toEqual([0, 0.5, 0.5]);
  });
});

describe('layout', () => {
  test('any permutation', () =>
    property(
      shapes(1).chain((shape) =>
        fc.tuple(fc.constant(shape), fc.shuffledSubarray([...shape.keys()], { minLength: shape.length })),
      ),
      ([from, order]) => {
        const shape = order.map((dim) => from[dim]);
        const source = (at) => from.map((_, dim) => at[order.indexOf(dim)]);
        return check([from], (x) => ops.permute(x, order), moved(from, shape, source), { shape });
      },
    ));

  test.each([
    ['narrow', [2, 5, 4], (x) => ops.narrow(x, 1, -4, 3), [2, 3, 4], ([a, b, c]) => [a, b + 1, c]],
    ['select', [2, 5, 3], (x) => ops.select(x, -2, -1), [2, 3], ([a, c]) => [a, 4, c]],
    ['expand', [3, 1], (x) => ops.expand(x, [2, -1, 4]), [2, 3, 4], ([, b]) => [b, 0]],
    ['transpose', [2, 3], (x) => ops.transpose(x, 0, 1), [3, 2], ([a, b]) => [b, a]],
    [
      'views',
      [6],
      (x) => ops.squeeze(ops.unsqueeze(ops.reshape(ops.clone(x), [-1, 3]), 0)),
      [2, 3],
      ([a, b]) => [3 * a + b],
    ],
    [
      'cat',
      [2, 3],
      (x) => ops.cat([x, ops.narrow(x, 1, 0, 0), ops.narrow(x, 1, 0, 2)], { dim: 1 }),
      [2, 5],
      ([a, b]) => [a, b % 3],
    ],
  ])('%s', (_, from, op, shape, source) => check([from], op, moved(from, shape, source), { shape }));

  test('embedding', () => {
    const ids = Int32Array.of(2, 0, 2, 2);
    const op = (table) => ops.embedding(rt.tensor(ids, [2, 2]), table);
    return check(
      [[4, 3]],
      op,
      moved([4, 3], [4, 3], ([i, j]) => [ids[i], j]),
      { shape: [2, 2, 3] },
    );
  });
});

describe('losses', () => {
  test.each([
    ['mean', 2],
    ['sum', 1],
  ])('crossEntropy, %s', (reduction, count) => {
    const targets = Int32Array.of(4, -100, 0);
    return check(
      [[3, 5]],
      (x) => ops.crossEntropy(x, rt.tensor(targets), { reduction }),
      (x) => {
        const { loss } = crossEntropyReference({ rows: 3, columns: 5, ignoreIndex: -100 }, { x, targets });
        return [(loss[0] + loss[2]) / count];
      },
      { shape: [] },
    );
  });

  test('binaryCrossEntropyWithLogits', () =>
    check(
      [[2, 3], [2, 3], [3]],
      (x, y, weight) => ops.binaryCrossEntropyWithLogits(x, y, { weight }),
      (x, y, weight) => [sumOver(6, (i) => mapped('bce', [6], [[6], [6]])(x, y)[i] * weight[i % 3]) / 6],
    ));
});

test('a tensor split into pages gives the same values and gradients', async () => {
  const runtime = await ops.createRuntime({ device: rt.device, pageBytes: 256 });
  const ids = Int32Array.of(29, 3, 17, 3);
  await check(
    [[30, 4]],
    (table) => ops.softmax(ops.linear(ops.embedding(runtime.tensor(ids), table), table)),
    (b) => {
      const a = moved([30, 4], [4, 4], ([i, j]) => [ids[i], j])(b);
      const x = matmulReference({ m: 4, k: 4, n: 30, transposeB: true }, { a, b }).out;
      return softmaxReference({ rows: 4, columns: 30 }, { x }).out;
    },
    { runtime },
  );
  runtime.destroy();
});

test.each([
  [() => ops.add(rt.zeros([2, 3]), rt.zeros([2])), 'add: the shapes [2, 3] and [2] do not broadcast'],
  [() => ops.matmul(rt.zeros([2, 3]), rt.zeros([2, 3])), 'matmul: cannot multiply [2, 3] by [2, 3]'],
  [() => ops.matmul(rt.zeros([2]), rt.zeros([2]), { activation: 'swish' }), 'activation must be one of'],
  [() => ops.linear(rt.zeros([2]), rt.zeros([2, 2]), rt.zeros([2])), 'linear takes its bias as { bias }'],
  [() => ops.layerNorm(rt.zeros([2, 3]), { weight: rt.zeros([2]) }), 'weight has shape [2], and should have [3]'],
  [() => ops.attention(rt.zeros([2, 5]), rt.zeros([2, 5]), rt.zeros([2, 5]), { heads: 2 }), '2 heads'],
  [() => ops.embedding(rt.tensor(Int32Array.of(0, 4)), rt.zeros([4, 2])), 'embedding: index 4 is outside 0 to 3'],
  [() => ops.embedding(rt.tensor([0]), rt.zeros([4, 2])), 'embedding expects an i32 tensor, not f32'],
  [() => ops.crossEntropy(rt.zeros([1, 2]), rt.tensor(Int32Array.of(-1))), 'index -1 is outside 0 to 1'],
  [() => ops.reshape(rt.zeros([5]), [-1, 2]), 'reshape: [5] does not fit [-1, 2]'],
  [() => ops.sum(rt.zeros([5]), { dim: 1 }), 'has no dimension 1'],
  [() => ops.softmax(rt.zeros([5, 2]), 0), 'softmax takes its dimension as { dim }'],
  [() => ops.narrow(rt.zeros([5]), 0, 3, 3), 'has no 3 elements from 3'],
  [() => rt.tensor([1, 2, 3], [2, 2]), '3 values do not fill the shape [2, 2]'],
  [() => rt.tensor([[1, 2]]), 'a flat array of numbers'],
  [() => rt.zeros([2 ** 20, 2 ** 20]), "over this device's limit"],
])('misuse %#: $1', (call, message) => expect(() => rt.scope(call)).toThrow(message));
