import { sizeOf } from '@deixis/kernels';
import {
  conv2dReference,
  groupNormReference,
  judgeValues,
  pool2dReference,
  Random,
  sumOver,
  tabulate,
  upsampleReference,
} from '@deixis/kernels/testing';
import fc from 'fast-check';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import * as library from '../index.js';

const ops = { ...library };
const rt = await ops.createRuntime({ limits: 'default' });
afterAll(() => rt.destroy());

/** Compares values with a float64 reference, and each gradient with its central differences along random directions. */
async function check(shapes, op, reference, runtime = rt) {
  const random = new Random(7);
  const values = shapes.map((shape) => random.floats(sizeOf(shape)));
  const expected = reference(...values);
  const cotangent = random.floats(expected.length);
  const before = runtime.stats().liveBytes;
  const reading = runtime.scope(() => {
    let out;
    const parameters = new Map(values.map((each, i) => [`${i}`, runtime.tensor(each, shapes[i])]));
    const { gradients } = ops.valueAndGrad(parameters, () => {
      const y = op(...parameters.values());
      out = y.read();
      return ops.sum(ops.mul(y, runtime.tensor(cotangent, y.shape)));
    });
    expect([...gradients.values()].map(({ shape }) => shape)).toEqual(shapes);
    return Promise.all([out, ...[...gradients.values()].map((each) => each.read())]);
  });
  expect(runtime.stats().liveBytes).toBe(before);
  const [out, ...gradients] = await reading;
  expect(judgeValues('out', out, expected).fault).toBeUndefined();

  for (const [i, gradient] of gradients.entries()) {
    const direction = random.floats(gradient.length);
    const lossAt = (step) => {
      const moved = reference(
        ...values.with(
          i,
          tabulate(direction.length, (j) => values[i][j] + step * direction[j]),
        ),
      );
      return sumOver(moved.length, (j) => moved[j] * cotangent[j]);
    };
    const slope = sumOver(direction.length, (j) => gradient[j] * direction[j]);
    const error = Math.abs(slope - (lossAt(1e-7) - lossAt(-1e-7)) / 2e-7);
    expect(error, `gradient ${i}`).toBeLessThan(1e-4 * (Math.hypot(...gradient) + 0.01));
  }
}

const property = (arbitrary, numRuns, run) => fc.assert(fc.asyncProperty(arbitrary, run), { seed: 1, numRuns });
const between = (min, max) => fc.noBias(fc.integer({ min, max }));
const pair = (min, max) => fc.tuple(between(min, max), between(min, max));
const mapOf = ([batch, height, width, channels]) => ({ batch, height, width, channels });

/** With PyTorch's weight, a frozen scale, a bias, a residual and ReLU. */
function checkConv(shape, filters, kernel, options, { runtime = rt, activation = 'relu' } = {}) {
  const channels = shape[3];
  const taps = sizeOf(kernel);
  const problem = { ...mapOf(shape), filters, kernel, ...options };
  const { stride = [1, 1], padding = [0, 0], dilation = [1, 1] } = options;
  const grid = kernel.map(
    (size, i) => Math.floor((shape[i + 1] + 2 * padding[i] - dilation[i] * (size - 1) - 1) / stride[i]) + 1,
  );
  const scale = new Random(3).floats(filters);
  const reordered = (weight) =>
    tabulate(
      weight.length,
      (i) => weight[i - (i % (taps * channels)) + (i % channels) * taps + (Math.floor(i / channels) % taps)],
    );
  return check(
    [shape, [filters, channels, ...kernel], [filters], [shape[0], ...grid, filters]],
    (x, weight, bias, residual) =>
      ops.conv2d(x, weight, { ...options, scale: runtime.tensor(scale), bias, residual, activation }),
    (x, weight, bias, residual) =>
      conv2dReference(
        { ...problem, scale: true, bias: true, residual: true, activation },
        { x, weight: reordered(weight), scale, bias, residual },
      ).out,
    runtime,
  );
}

describe('conv2d', () => {
  const odd = fc.constantFrom(1, 3, 5, 7);

  test('has PyTorch’s defaults, and does not flip its weight', async () => {
    const x = rt.tensor([1, 2, 3, 4, 5, 6], [1, 2, 3, 1]);
    const out = ops.conv2d(x, rt.tensor([1, 10, 100, 1000], [1, 1, 2, 2]));
    expect([out.shape, [...(await out.read())]]).toEqual([
      [1, 1, 2, 1],
      [5421, 6532],
    ]);
    expect(ops.conv2d(x, rt.zeros([1, 1, 3, 3]), { padding: 'same', dilation: 2 }).shape).toEqual(x.shape);
  });

  test('any window, with 1, 3, 5 or 7 channels', () =>
    property(
      fc.tuple(
        pair(7, 9),
        odd,
        odd,
        fc.tuple(fc.constantFrom(1, 3), fc.constantFrom(1, 3)),
        pair(1, 3),
        pair(0, 3),
        pair(1, 3),
      ),
      12,
      ([size, channels, filters, kernel, stride, padding, dilation]) =>
        checkConv([2, ...size, channels], filters, kernel, { stride, padding, dilation }),
    ));

  test('patches that do not overlap', () => checkConv([1, 17, 16, 3], 5, [8, 8], { stride: [8, 8] }));

  test('Winograd, with any padding', async () => {
    rt.variants = { conv2d: 'winograd' };
    onTestFinished(() => Object.assign(rt, { variants: {} }));
    await property(fc.tuple(pair(3, 9), odd, odd, pair(0, 3)), 5, ([size, channels, filters, padding]) =>
      checkConv([2, ...size, channels], filters, [3, 3], { padding }),
    );
  });

  test('an activation that needs its argument again', () =>
    checkConv([1, 4, 4, 3], 5, [3, 3], {}, { activation: 'silu' }));

  test('an empty batch has a gradient of zeros, and no channels give the bias', async () => {
    await checkConv([0, 4, 4, 3], 5, [3, 3], {});
    await checkConv([1, 4, 4, 0], 5, [3, 3], {});
  });

  test('paged maps, in a batch and alone', async () => {
    const runtime = await ops.createRuntime({ limits: 'default', pageBytes: 1024 });
    onTestFinished(() => runtime.destroy());
    await checkConv([3, 6, 7, 3], 3, [3, 3], { padding: [1, 1] }, { runtime });
    await checkConv([1, 9, 11, 3], 3, [3, 3], { padding: [1, 1] }, { runtime });
  });

  test.each([
    [[1, 4, 4, 2], [5, 3, 3, 3], {}, 'does not fit the map [1, 4, 4, 2]'],
    [[4, 4, 3], [5, 3, 3, 3], {}, 'expects [batch, height, width, channels]'],
    [[1, 2, 4, 3], [5, 3, 3, 3], {}, 'a window of 3×3 does not fit a map of 2×4'],
    [[1, 4, 4, 3], [5, 3, 3, 3], { stride: 0 }, 'stride must be a whole number from 1'],
    [[1, 4, 4, 3], [5, 3, 3, 3], { groups: 3 }, 'groups must be 1'],
    [[1, 4, 4, 3], [5, 3, 2, 2], { padding: 'same' }, 'a window of odd size'],
    [[1, 4, 4, 3], [5, 3, 3, 3], { strides: 2 }, 'no option "strides"'],
  ])('refuses %j by %j with %j', (x, weight, options, message) => {
    expect(() => rt.scope(() => ops.conv2d(rt.empty(x), rt.empty(weight), options))).toThrow(message);
  });
});

test.each([
  ['maxPool2d', 'max'],
  ['avgPool2d', 'mean'],
])('%s, with any window', (name, operation) =>
  property(fc.tuple(pair(4, 8), pair(1, 4), pair(1, 3), fc.boolean()), 10, ([size, kernel, stride, padded]) => {
    const [shape, padding] = [[2, ...size, 3], kernel.map((side) => (padded ? side >> 1 : 0))];
    return check(
      [shape],
      (x) => ops[name](x, { kernelSize: kernel, stride, padding }),
      (x) => pool2dReference({ ...mapOf(shape), operation, kernel, stride, padding }, { x }).out,
    );
  }),
);

test('pooling steps by its window, and refuses what it lacks', () => {
  const x = rt.empty([1, 5, 7, 3]);
  expect(ops.maxPool2d(x, { kernelSize: 2 }).shape).toEqual([1, 2, 3, 3]);
  expect(() => ops.maxPool2d(x, { kernelSize: 2, padding: 2 })).toThrow('more than half the window');
  expect(() => ops.maxPool2d(x, { kernelSize: 2, ceilMode: true })).toThrow('no option "ceilMode"');
  x.dispose();
});

test('upsampleNearest, between any two sizes', () =>
  property(fc.tuple(pair(1, 15), pair(1, 30)), 15, ([from, size]) => {
    const problem = { ...mapOf([2, ...from, 3]), outHeight: size[0], outWidth: size[1], residual: true };
    return check(
      [
        [2, ...from, 3],
        [2, ...size, 3],
      ],
      (x, residual) => ops.upsampleNearest(x, { size, residual }),
      (x, residual) => upsampleReference(problem, { x, residual }).out,
    );
  }));

test('groupNorm, with any groups', () =>
  property(fc.tuple(pair(2, 4), between(1, 4), between(1, 3)), 8, ([size, groups, each]) => {
    const channels = groups * each;
    const problem = { batch: 2, pixels: sizeOf(size), channels, groups, eps: 1e-5, weight: true, bias: true };
    return check(
      [[2, ...size, channels], [channels], [channels]],
      (x, weight, bias) => ops.groupNorm(x, { numGroups: groups, weight, bias }),
      (x, weight, bias) => groupNormReference(problem, { x, weight, bias }).out,
    );
  }));
