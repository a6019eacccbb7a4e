import { matmulKernel, tuningKey } from '@deixis/kernels';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import {
  AdamW,
  add,
  adjoin,
  adjoined,
  cat,
  createRuntime,
  dropout,
  lengthBucket,
  matmul,
  mul,
  profile,
  replay,
  sub,
  sum,
} from './index.js';

let rt;
beforeEach(async () => {
  rt = await createRuntime();
});
afterEach(() => rt.destroy());

const values = async (tensor) => [...(await tensor.read())];

test('any program replays on new inputs exactly as it runs eagerly, with other work between', () => {
  const steps = fc.array(
    fc.tuple(
      fc.constantFrom(add, sub, mul, (a, b) => sum(cat([a, b]), { keepdim: true })),
      fc.nat(),
      fc.nat(),
    ),
    { maxLength: 12 },
  );
  const check = async (program, size) => {
    const fn = ({ x, y }) => {
      const made = [x, y, rt.tensor([0.5])];
      for (const [op, a, b] of program)
        made.push(rt.scope(() => add(op(made[a % made.length], made[b % made.length]), 0.1)));
      return { last: made.at(-1), others: [made[made.length >> 1], x], size };
    };
    const input = (seed) => rt.tensor(Array.from({ length: size }, (_, i) => Math.sin(seed + i)));
    const read = ({ last, others, size }) => Promise.all([size, ...[last, ...others].map(values)]);
    const replayed = replay(rt, fn);
    const results = rt.scope(() => {
      const same = input(1);
      replayed({ x: same, y: same });
      rt.scope(() => mul(input(9), 3));
      const [first, second] = [2, 4].map((seed) => replayed({ x: input(seed), y: input(seed + 1) }));
      return [first, second, fn({ x: input(2), y: input(3) }), fn({ x: input(4), y: input(5) })].map(read);
    });
    replayed.dispose();
    expect(rt.stats().liveBytes).toBe(0);
    const [first, second, ...eager] = await Promise.all(results);
    expect([first, second]).toEqual(eager);
  };
  return fc.assert(fc.asyncProperty(steps, fc.constantFrom(1, 3, 100), check), { seed: 1, numRuns: 25 });
});

test('records once for each shape and setting, and sees weights change', async () => {
  const weight = rt.parameter([2]);
  const fn = vi.fn((x, factor) => mul(mul(x, weight), factor));
  const scaled = replay(rt, fn);
  expect(await values(scaled(rt.tensor([1]), 1))).toEqual([2]);
  new AdamW(new Map([['w', weight]]), { lr: 0.5, weightDecay: 1 }).step(new Map([['w', rt.tensor([0])]]));
  expect(await values(scaled(rt.tensor([5]), 1))).toEqual([5]);
  expect(fn).toHaveBeenCalledTimes(1);
  expect([await values(scaled(rt.tensor([5]), 3)), await values(scaled(rt.tensor([5, 6]), 3))]).toEqual([
    [15],
    [15, 18],
  ]);
});

test('tells apart arguments that JSON would not, and weights that were adjoined', async () => {
  const shifted = replay(rt, add);
  expect(await Promise.all([Infinity, -Infinity].map((by) => values(shifted(rt.tensor([0]), by))))).toEqual([
    [Infinity],
    [-Infinity],
  ]);
  const total = replay(rt, (parts) => sum(adjoined(parts) ?? cat(parts)));
  for (const value of [1, 2]) {
    const parts = [0, 1].map(() => rt.parameter(new Float32Array(64).fill(value)));
    adjoin(parts);
    expect(await values(total(parts))).toEqual([128 * value]);
  }
});

test('refuses what a replay would get wrong', () => {
  const x = rt.parameter([1]);
  const optimizer = new AdamW(new Map([['x', x]]));
  expect(() => replay(rt, (x) => dropout(x))(x)).toThrow('cannot record dropout');
  expect(() => replay(rt, (grad) => optimizer.step(new Map([['x', grad]])))(rt.tensor([1]))).toThrow(
    'changes a tensor from outside',
  );
  expect(() => replay(rt, (x) => Promise.resolve(x))(x)).toThrow('takes and returns tensors');
});

test('buckets are few, and pad little', () => {
  const lengths = Array.from({ length: 512 }, (_, i) => i + 1);
  expect(new Set(lengths.map(lengthBucket)).size).toBeLessThanOrEqual(40);
  expect(
    lengths.filter(
      (length) => lengthBucket(length) < length || lengthBucket(length) > Math.max(length + 3, 1.125 * length),
    ),
  ).toEqual([]);
});

test('adjoined parameters share one buffer, train in place, and are freed with the last', async () => {
  const parts = [1, 2].map((value) => rt.parameter(new Float32Array(64).fill(value)));
  expect(adjoined(parts)).toBeUndefined();
  adjoin(parts);
  const optimizer = new AdamW(new Map([['second', parts[1]]]), { lr: 0.25, weightDecay: 1 });
  const stack = rt.scope(() => {
    optimizer.step(new Map([['second', rt.zeros([64])]]));
    return Promise.all([adjoined(parts), parts[1]].map(values));
  });
  expect(await stack).toEqual([[...Array(64).fill(1), ...Array(64).fill(1.5)], Array(64).fill(1.5)]);
  for (const owner of [optimizer, ...parts]) owner.dispose();
  expect(rt.stats().liveBytes).toBe(0);
});

test('a tuning table picks variants for like sizes, and a profile names them in order', async () => {
  const variants = {
    [tuningKey(matmulKernel, { m: 4, k: 64, n: 4, batch: 1, sharedA: true, sharedB: true })]: 'split-k',
  };
  expect(() => rt.tune({ version: 1, adapter: 'another', variants })).toThrow('is for "another"');
  expect(() => rt.tune({ version: 2, adapter: rt.adapter.name, variants })).toThrow('version is 2');
  rt.tune({ version: 1, adapter: rt.adapter.name, variants });
  const [a, b] = [rt.full([3, 64], 1), rt.full([64, 4], 1)];
  const timings = await profile(rt, () => matmul(a, b).read());
  expect(timings.map(({ variant, shader }) => `${variant} ${shader}`)).toEqual([
    'split-k matmul/tiled',
    'split-k matmul/split-sum',
  ]);
  expect(timings.every(({ startNs, endNs }) => startNs >= 0 && endNs >= startNs)).toBe(true);
});
