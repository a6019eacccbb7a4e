// The fixtures come from tests/reference/detection_ops.py.
import { judgeValues, nmsReference, Random, randomBoxes } from '@deixis/kernels/testing';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import fixtures from '../../test/fixtures/detection.json';
import * as library from '../index.js';

const ops = { ...library };
const rt = await ops.createRuntime({ limits: 'default' });
afterAll(() => rt.destroy());

const tensor = ({ data, shape }) => rt.tensor(data, shape);
const integers = (values, shape) => rt.tensor(Int32Array.from(values), shape);
const listed = async (x) => [...(await x.read())];
const property = (arbitrary, run) => fc.assert(fc.asyncProperty(arbitrary, run), { seed: 1, numRuns: 25 });

async function expectClose(actual, { shape, data }) {
  expect(actual.shape).toEqual(shape);
  expect(judgeValues('the result', await actual.read(), data).fault).toBeUndefined();
}

function gradientsOf(op, inputs, gradOut) {
  const loss = () => ops.sum(ops.mul(op(...inputs), gradOut));
  return [...ops.valueAndGrad(new Map(inputs.entries()), loss).gradients.values()];
}

/** Compares the result and every gradient with PyTorch's, and requires that nothing leaks. */
async function expectAsPyTorch(op, { inputs, out, gradOut, gradients }) {
  const { liveBytes } = rt.stats();
  const checks = rt.scope(() => {
    const tensors = inputs.map(tensor);
    const actual = gradientsOf(op, tensors, tensor(gradOut));
    return [expectClose(op(...tensors), out), ...gradients.map((expected, i) => expectClose(actual[i], expected))];
  });
  expect(rt.stats().liveBytes).toBe(liveBytes);
  await Promise.all(checks);
}

describe('resizeImage', () => {
  const { pictures, cases } = fixtures.resize;
  const upload = ({ rgba, shape }) => rt.tensor(new Int32Array(Uint8Array.from(rgba).buffer), shape);

  test.each(cases)(
    "gives Pillow's bytes: $picture, $options.filter, $options.size",
    async ({ picture, options, rgb }) =>
      expect(await listed(ops.resizeImage(upload(pictures[picture]), options))).toEqual(rgb),
  );

  test('orders, normalises, then pads, and keeps the colour under alpha 0', async () => {
    const options = { size: [1, 1], channelOrder: 'bgr', mean: [10, 0, 2], std: [4, 2, 1], padTo: [1, 2], channels: 4 };
    const out = ops.resizeImage(upload({ rgba: [1, 20, 30, 0], shape: [1, 1] }), options);
    expect(await listed(out)).toEqual([5, 10, -1, 0, 0, 0, 0, 0]);
  });

  test('keeps a flat colour at any size, also when replayed', () => {
    const side = fc.integer({ min: 1, max: 40 });
    const filters = fc.constantFrom('bilinear', 'bicubic', 'lanczos');
    return property(fc.tuple(side, side, side, side, filters), async ([height, width, rows, columns, filter]) => {
      const resize = ops.replay(rt, (pixels) => ops.resizeImage(pixels, { size: [rows, columns], filter }));
      for (const grey of [255, 7]) {
        const out = resize(integers(Array(height * width).fill(grey * 0x010101), [height, width]));
        expect(await listed(out)).toEqual(Array(3 * rows * columns).fill(grey));
      }
      resize.dispose();
    });
  });
});

describe('roiAlign', () => {
  test.each(fixtures.roiAlign)('matches torchvision, with its gradient: $options', (fixture) =>
    expectAsPyTorch((...maps) => ops.roiAlign(maps, tensor(fixture.boxes), fixture.options), fixture),
  );

  const ramp = () => rt.tensor([...Array(100).keys()], [1, 10, 10, 1]);
  const pool = (boxes, options) => listed(ops.roiAlign(ramp(), rt.tensor(boxes, [boxes.length / 5, 5]), options));

  test('aligning moves the samples by half a pixel, and is off by default', async () => {
    expect((await pool([0, 1, 1, 3, 3], { outputSize: 4, aligned: true }))[0]).toBeCloseTo(8.25, 5);
    expect((await pool([0, 1, 1, 3, 3], { outputSize: 4 }))[0]).toBeCloseTo(13.75, 5);
  });

  test('a box without width has no samples if aligned, and is a pixel wide if not', async () => {
    expect(await pool([0, 7, 6, 7, 8], { outputSize: 1, aligned: true })).toEqual([0]);
    expect(await pool([0, 7, 6, 7, 8], { outputSize: 1 })).toEqual([77.5]);
  });

  test('a box that is not finite or names no image gives NaN, and a vast one ends', async () => {
    const boxes = [1, 0, 0, 2, 2, -1, 0, 0, 2, 2, 0, 0, 0, Number.NaN, 2, 0, 0, 0, Infinity, 2, 0, 0, 0, 1e15, 1e15];
    expect(await pool(boxes, { outputSize: 1 })).toEqual([...Array(4).fill(Number.NaN), expect.closeTo(0, 9)]);
  });

  test('no boxes give nothing, and a gradient of zeros', async () => {
    const op = (map) => ops.roiAlign(map, rt.zeros([0, 5]), { outputSize: 2 });
    expect(op(ramp()).shape).toEqual([0, 2, 2, 1]);
    expect(await listed(gradientsOf(op, [ramp()], 1)[0])).toEqual(Array(100).fill(0));
  });

  test('a map in several pages gives the same', async () => {
    const paged = await ops.createRuntime({ device: rt.device, pageBytes: 1024 });
    const [{ inputs, boxes, options, out }] = fixtures.roiAlign;
    const [map, corners] = [inputs[0], boxes].map(({ data, shape }) => paged.tensor(data, shape));
    await expectClose(ops.roiAlign(map, corners, options), out);
    paged.destroy();
  });
});

describe('nms', () => {
  const kept = async ({ indices, count }) => (await listed(indices)).slice(0, (await count.read())[0]);

  test.each(fixtures.nms.kept)('matches torchvision at $iouThreshold', async ({ iouThreshold, alone, grouped }) => {
    const [boxes, scores, groups] = [
      tensor(fixtures.nms.boxes),
      tensor(fixtures.nms.scores),
      integers(fixtures.nms.groups),
    ];
    expect(await kept(ops.nms(boxes, scores, { iouThreshold }))).toEqual(alone);
    expect(await kept(ops.nms(boxes, scores, { iouThreshold, groups }))).toEqual(grouped);
  });

  test('no boxes give a count of zero', async () => {
    const { indices, count } = ops.nms(rt.zeros([0, 4]), rt.zeros([0]), { iouThreshold: 0.5 });
    expect([await listed(indices), await listed(count)]).toEqual([[], [0]]);
  });

  test('empty boxes suppress nothing, unless minSize drops them', async () => {
    const boxes = rt.tensor([780, 603, 780, 605, 780, 603, 780, 605, 770, 600, 790, 610], [3, 4]);
    const scores = rt.tensor([3, 2, 1]);
    expect(await kept(ops.nms(boxes, scores, { iouThreshold: 0 }))).toEqual([0, 1, 2]);
    expect(await kept(ops.nms(boxes, scores, { iouThreshold: 0, minSize: 0 }))).toEqual([2]);
  });

  test('any batch, count and limit agree with the reference', () =>
    property(fc.tuple(fc.nat(3), fc.nat(300), fc.nat(320), fc.nat(8)), async ([batch, boxes, maxOutputs, eighths]) => {
      const random = new Random(boxes);
      const inputs = {
        boxes: randomBoxes(random, batch * boxes, 40, 60),
        scores: [...random.integers(batch * boxes, 50)],
      };
      const options = { maxOutputs, iouThreshold: eighths / 8, scoreThreshold: 4 };
      const actual = ops.nms(
        rt.tensor(inputs.boxes, [batch, boxes, 4]),
        rt.tensor(inputs.scores, [batch, boxes]),
        options,
      );
      const expected = nmsReference({ batch, boxes, ...options }, inputs);
      expect({ indices: await actual.indices.read(), count: await actual.count.read() }).toEqual(expected);
    }));
});

describe('topk and gatherRows', () => {
  test('any row gives the start of its stable sort', () =>
    property(fc.tuple(fc.integer({ min: 1, max: 6000 }), fc.nat(9)), async ([length, halvings]) => {
      const x = [...new Random(length).integers(length, 300)].map((value) => value - 150);
      const expected = [...x.keys()].sort((a, b) => x[b] - x[a]).slice(0, Math.ceil(length / 2 ** halvings));
      const { values, indices } = ops.topk(rt.tensor(x), expected.length);
      expect(await listed(indices)).toEqual(expected);
      expect(await listed(values)).toEqual(expected.map((index) => x[index]));
    }));

  test('each row of a batch takes its own indices, and gets their gradients', async () => {
    const x = rt.tensor([1, 5, 3, 9, 7, 8], [2, 3]);
    const [best] = gradientsOf((each) => ops.topk(each, 2).values, [x], rt.tensor([1, 2, 3, 4], [2, 2]));
    expect(await listed(best)).toEqual([0, 1, 2, 3, 0, 4]);
    const indices = integers([2, 2, -1, 0], [2, 2]);
    expect(await listed(ops.gatherRows(x, indices))).toEqual([3, 3, 0, 9]);
    const [picked] = gradientsOf((each) => ops.gatherRows(each, indices), [x], rt.tensor([1, 2, 3, 4], [2, 2]));
    expect(await listed(picked)).toEqual([0, 0, 3, 4, 0, 0]);
    expect(await listed(ops.gatherRows(integers([-1, 7]), integers([1, 0])))).toEqual([7, -1]);
  });
});

test("decodeBoxes matches torchvision's coder, on given boxes and on its anchors", async () => {
  const { grid, anchors, deltas, out } = fixtures.decodeBoxes;
  for (const reference of [grid, tensor(anchors)])
    await expectClose(ops.decodeBoxes(tensor(deltas), reference, { weights: [10, 10, 5, 5] }), out);
});

test('raw outputs become final boxes in one submit, with a NaN box left out', async () => {
  const anchors = { width: 4, stride: 2, cells: [[-4, -2, 4, 6]] };
  const detect = ops.replay(rt, (logits, deltas) => {
    const best = ops.topk(logits, 3);
    const boxes = ops.decodeBoxes(deltas, anchors, { indices: best.indices, clipTo: [5, 9] });
    return ops.gatherRows(boxes, ops.nms(boxes, best.values, { iouThreshold: 0.5 }).indices);
  });
  const inputs = [rt.tensor([4, 0, 2, 3]), rt.tensor(Array(16).fill(0).with(2, Number.NaN), [4, 4])];
  await detect(...inputs).read();
  const { submits } = rt.stats();
  expect(await listed(detect(...inputs))).toEqual([2, 0, 9, 5, ...Array(8).fill(0)]);
  expect(rt.stats().submits).toBe(submits + 1);
  detect.dispose();
});

describe('deformableAttention and gridSample', () => {
  test('deformableAttention matches transformers, with its gradients', () => {
    const { shapes } = fixtures.deformableAttention;
    return expectAsPyTorch((...inputs) => ops.deformableAttention(...inputs, { shapes }), fixtures.deformableAttention);
  });

  test.each(fixtures.gridSample)('gridSample matches PyTorch, with its gradients: $options', (fixture) =>
    expectAsPyTorch((x, grid) => ops.gridSample(x, grid, fixture.options), fixture),
  );

  const mapGradient = (grid, gradOut) => {
    const sample = (x) => ops.gridSample(x, rt.tensor(grid.flat(), [1, 1, grid.length, 2]));
    return listed(gradientsOf(sample, [rt.zeros([1, 2, 3, 1])], rt.tensor(gradOut, [1, 1, grid.length, 1]))[0]);
  };

  test("the map's gradient has the same bits whatever the order of the samples", async () => {
    const random = new Random(1);
    const grid = Array.from({ length: 2000 }, () => [...random.floats(2)]);
    const gradOut = [...random.floats(2000)];
    expect(await mapGradient(grid.toReversed(), gradOut.toReversed())).toEqual(await mapGradient(grid, gradOut));
  });

  test.each([1e-20, -1e30, Number.NaN])('a gradient of %d reaches the map', async (size) => {
    const [, gradient] = await mapGradient([[0, 0]], [size]);
    expect(gradient).toEqual(Math.fround(size) / 2);
  });
});

test.each([
  [() => ops.resizeImage(rt.zeros([2, 2]), { size: [1, 1] }), /expects an i32/],
  [() => ops.resizeImage(integers([1], [1, 1]), { size: [0, 3] }), /size must be/],
  [() => ops.resizeImage(integers([1], [1, 1]), { size: [3, 3], padTo: [2, 4] }), /padTo must be/],
  [
    () => ops.resizeImage(integers([1], [1, 1]), { size: [3, 3], crop: { top: 1, left: 0, height: 3, width: 1 } }),
    /crop .* not within/,
  ],
  [() => ops.roiAlign(rt.zeros([1, 2, 2, 1]), rt.zeros([3, 4]), { outputSize: 2 }), /boxes must be \[boxes, 5\]/],
  [
    () => ops.roiAlign([rt.zeros([1, 2, 2, 1]), rt.zeros([1, 1, 1, 1])], rt.zeros([3, 5]), { outputSize: 2 }),
    /for each map/,
  ],
  [() => ops.topk(rt.zeros([3]), 4), /cannot take 4/],
  [() => ops.gatherRows(rt.zeros([3]), integers([3])), /index 3 is outside/],
  [() => ops.decodeBoxes(rt.zeros([7, 4]), { width: 2, stride: 4, cells: [[0, 0, 1, 1]] }), /do not fill a grid/],
  [() => ops.nms(rt.zeros([3, 4]), rt.zeros([2]), { iouThreshold: 0.5 }), /scores has shape \[2\]/],
  [() => ops.nms(rt.zeros([3, 4]), rt.zeros([3]), {}), /iouThreshold must be/],
  [() => ops.gridSample(rt.zeros([1, 2, 2, 1]), rt.zeros([2, 1, 1, 2])), /grid has shape/],
])('bad operands are refused: %#', (call, message) => expect(() => rt.scope(call)).toThrow(message));
