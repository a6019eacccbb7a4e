// Sizes at which a grid passes 65,535 workgroups, or an operand 128 MiB, on a device with default limits, and shapes
// that each need a shader of their own.
import { conv2dReference, judgeValues, nmsReference, Random, randomBoxes } from '@deixis/kernels/testing';
import * as ops from '@deixis/runtime';
import fc from 'fast-check';
import { afterAll, afterEach, expect, test } from 'vitest';

const rt = await ops.createRuntime({ limits: 'default' });
afterEach(() => rt.trim());
afterAll(() => rt.destroy());

const rangeOf = (x) =>
  Promise.all([ops.neg(ops.amax(ops.neg(x))), ops.amax(x)].map(async (end) => (await end.read())[0]));
const near = (value) => [expect.closeTo(value, 2), expect.closeTo(value, 2)];

test('a picture of 36 megapixels becomes one of 17', async () => {
  const picture = new Int32Array(6000 * 6000).fill(0x090909).fill(0xc8c8c8, 5800 * 6000);
  const [top, bottom] = await rt.scope(() => {
    const out = ops.resizeImage(rt.tensor(picture, [6000, 6000]), { size: [4100, 4100] });
    return Promise.all([rangeOf(ops.narrow(out, 1, 0, 3950)), rangeOf(ops.narrow(out, 1, 3980, 120))]);
  });
  expect([...top, ...bottom]).toEqual([9, 9, 200, 200]);
});

test('RoIAlign writes 141 MB, and takes its gradient', async () => {
  const corners = Float32Array.from({ length: 5 * 90_000 }, (_, i) => [0, 2, 2, 6, 6][i % 5]);
  const pool = (map, boxes) => ops.roiAlign(map, boxes, { outputSize: 7, samplingRatio: 1 });
  const range = rt.scope(() => rangeOf(pool(rt.full([1, 8, 8, 8], 3), rt.tensor(corners, [90_000, 5]))));
  expect(await range).toEqual(near(3));

  const total = await rt.scope(() => {
    const map = rt.zeros([1, 2100, 2100, 8]);
    const last = rt.tensor([0, 2080, 2080, 2099, 2099], [1, 5]);
    const { gradients } = ops.valueAndGrad(new Map([['map', map]]), () => ops.sum(pool(map, last)));
    return ops.sum(ops.narrow(gradients.get('map'), 1, 2070, 30)).read();
  });
  expect(total[0]).toBeCloseTo(7 * 7 * 8, 2);
});

test('top-k takes 2,000 of 201,600 anchors, and the best of 70,000 rows', async () => {
  const x = new Random(1).floats(210_000);
  const order = [...x.subarray(0, 201_600).keys()].sort((a, b) => x[b] - x[a]);
  const [anchors, rows] = await rt.scope(() => {
    const results = [ops.topk(rt.tensor(x.subarray(0, 201_600)), 2000), ops.topk(rt.tensor(x, [70_000, 3]), 1)];
    return Promise.all([results[0].indices.read(), results[1].values.read()]);
  });
  expect([...anchors]).toEqual(order.slice(0, 2000));
  expect(rows.every((best, row) => best === Math.max(...x.subarray(3 * row, 3 * row + 3)))).toBe(true);
});

test.each([
  ['narrow-sweep', 20_000],
  ['wide-sweep', 20_000],
  ['bitmask', 16_384],
])('NMS by %s keeps what the reference keeps of %d boxes', async (variant, boxes) => {
  const random = new Random(1);
  const inputs = { boxes: randomBoxes(random, boxes, 200, 300), scores: random.floats(boxes) };
  const options = { iouThreshold: 0.25, maxOutputs: boxes };
  rt.variants = { nms: variant };
  const kept = rt.scope(() =>
    ops.nms(rt.tensor(inputs.boxes, [boxes, 4]), rt.tensor(inputs.scores), options).indices.read(),
  );
  expect(await kept).toEqual(nmsReference({ batch: 1, boxes, ...options }, inputs).indices);
});

test('grid sampling reads a map of 141 MB, and sums the gradients of 100,000 samples in one pixel', async () => {
  const [range, total] = await rt.scope(() => {
    const map = rt.full([1, 2100, 2100, 8], 3);
    const grid = rt.full([1, 100, 1000, 2], 0.99);
    const { gradients } = ops.valueAndGrad(new Map([['map', map]]), () => ops.sum(ops.gridSample(map, grid)));
    return Promise.all([
      rangeOf(ops.gridSample(map, grid)),
      ops.sum(ops.narrow(gradients.get('map'), 1, 2070, 30)).read(),
    ]);
  });
  expect(range).toEqual(near(3));
  expect(total[0] / 800_000).toBeCloseTo(1, 4);
});

test('a convolution writes 141 MB, and max pooling reads it', async () => {
  const range = rt.scope(() => {
    const wide = ops.conv2d(rt.full([1, 1050, 1050, 4], 2), rt.full([32, 4, 1, 1], 3), { bias: rt.full([32], 1) });
    return rangeOf(ops.maxPool2d(wide, { kernelSize: 2 }));
  });
  expect(await range).toEqual(near(25));
});

test('panels of any depth, width and number of rows give the reference', () => {
  const between = (min, max) => fc.noBias(fc.integer({ min, max }));
  const sizes = fc.tuple(between(0, 3), between(5, 24), between(1, 30), between(1, 20), between(1, 3), between(1, 2));
  rt.variants = { conv2d: 'subgroup-panel' };
  async function agrees([batch, side, channels, quads, window, step]) {
    const [filters, random] = [4 * quads, new Random(side)];
    const options = { stride: [step, 1], padding: [1, 0], activation: 'relu' };
    const problem = {
      batch,
      height: side,
      width: side,
      channels,
      filters,
      kernel: [window, 3],
      bias: true,
      ...options,
    };
    const shapes = { x: [batch, side, side, channels], weight: [filters, window, 3, channels], bias: [filters] };
    const values = Object.values(shapes).map((shape) => random.floats(shape.reduce((a, b) => a * b)));
    const out = await rt.scope(() => {
      const [x, weight, bias] = Object.values(shapes).map((shape, i) => rt.tensor(values[i], shape));
      return ops.conv2d(x, weight, { ...options, bias, weightLayout: 'ohwi' }).read();
    });
    const [x, weight, bias] = values;
    expect(judgeValues('out', out, conv2dReference(problem, { x, weight, bias }).out).fault).toBeUndefined();
  }
  return fc.assert(fc.asyncProperty(sizes, agrees), { seed: 1, numRuns: 20 });
});
