import { BufferUsage } from '@deixis/kernels';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import {
  add,
  bindingOf,
  capture,
  copyInto,
  createRuntime,
  defineKernel,
  embedding,
  fromTexture,
  mul,
  neg,
  replay,
  sum,
  toTexture,
  valueAndGrad,
  withGradient,
  wrapBuffer,
} from './index.js';

const [TEXTURE_COPY_DST, TEXTURE_BINDING, STORAGE_BINDING] = [2, 4, 8];
let app;
let device;
let rt;
let uncaptured;

beforeEach(async () => {
  app = await createRuntime({ limits: 'default' });
  device = app.device;
  uncaptured = vi.fn();
  device.onuncapturederror = uncaptured;
  rt = await createRuntime({ device, pageBytes: 1024 });
});

afterEach(() => {
  expect(uncaptured).not.toHaveBeenCalled();
  rt.destroy();
  app.destroy();
});

const values = async (tensor) => [...(await tensor.read())];
const ramp = (length) => Array.from({ length }, (_, i) => i);

function appBuffer(data, usage = BufferUsage.STORAGE | BufferUsage.COPY_SRC) {
  const buffer = device.createBuffer({ size: 4 * data.length, usage: usage | BufferUsage.COPY_DST });
  device.queue.writeBuffer(buffer, 0, Float32Array.from(data));
  return buffer;
}

describe('buffers', () => {
  test('a write reaches the wrapped part alone, at any offset and across pages', async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(3), fc.nat(500), async (blocks, length) => {
        const [start, data] = [64 * blocks, ramp(700)];
        const buffer = appBuffer(data);
        const part = wrapBuffer(rt, buffer, [length], { offset: 4 * start });
        rt.scope(() => copyInto(part, add(part, 1000)));
        part.dispose();
        const expected = data.map((i) => (i >= start && i < start + length ? i + 1000 : i));
        expect(await values(wrapBuffer(rt, buffer, [700]))).toEqual(expected);
      }),
      { seed: 1, numRuns: 8 },
    );
  });

  test('outlive their tensors and the runtime, and are not counted', async () => {
    const buffer = appBuffer([1, 2]);
    const x = wrapBuffer(rt, buffer, [2]);
    expect(rt.stats().allocatedBytes).toBe(0);
    await add(x, 1).read();
    rt.destroy();
    expect(await values(wrapBuffer(app, buffer, [2]))).toEqual([1, 2]);
  });

  test("after a flush, the app's commands come after ours", async () => {
    const [source, target] = [appBuffer([1, 2]), appBuffer([0, 0])];
    const { buffer, offset, size } = bindingOf(mul(wrapBuffer(rt, source, [2]), 3));
    await rt.flush();
    device.queue.writeBuffer(source, 0, new Float32Array([9, 9]));
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, offset, target, 0, size);
    device.queue.submit([encoder.finish()]);
    expect(await values(wrapBuffer(app, target, [2]))).toEqual([3, 6]);
  });

  test('indices that the app rewrites are not checked against their old values', async () => {
    const ids = rt.tensor(Int32Array.of(-1));
    device.queue.writeBuffer(bindingOf(ids).buffer, 0, Int32Array.of(1));
    expect(await values(embedding(ids, rt.tensor([5, 6], [2, 1])))).toEqual([6]);
  });

  test('that cannot serve are refused with the cause', async () => {
    const buffer = appBuffer([1, 2], BufferUsage.STORAGE);
    expect(() => wrapBuffer(rt, appBuffer([1], BufferUsage.UNIFORM), [1])).toThrow('STORAGE usage');
    expect(() => wrapBuffer(rt, buffer, [3])).toThrow("does not fit the buffer's 8 bytes");
    expect(() => wrapBuffer(rt, buffer, [1], { offset: 4 })).toThrow('multiple of 256');
    const x = wrapBuffer(rt, buffer, [2]);
    await expect(x.read()).rejects.toThrow('COPY_SRC');
    buffer.destroy();
    await expect(add(x, 1).read()).rejects.toThrow('destroyed');
  });
});

describe('textures', () => {
  test.each(['rgba8unorm', 'rgba8unorm-srgb', 'bgra8unorm'])('%s gives its stored bytes as RGBA', async (format) => {
    const texture = device.createTexture({ size: [32, 2], format, usage: TEXTURE_BINDING | TEXTURE_COPY_DST });
    device.queue.writeTexture({ texture }, Uint8Array.from(ramp(256)), { bytesPerRow: 128 }, [32, 2]);
    const expected = ramp(256).map((i) => (format === 'bgra8unorm' && i % 2 === 0 ? i ^ 2 : i));
    const packed = fromTexture(rt, texture, { packed: true });
    expect(packed.shape).toEqual([2, 32]);
    expect([...new Uint8Array((await packed.read()).buffer)]).toEqual(expected);
  });

  test('take grey and colour tensors, and each its own', async () => {
    const make = () =>
      device.createTexture({ size: [2, 1], format: 'rgba32float', usage: TEXTURE_BINDING | STORAGE_BINDING });
    const [grey, colour] = [make(), make()];
    toTexture(rt.tensor([5, 6], [1, 2]), grey);
    toTexture(rt.tensor(ramp(6), [1, 2, 3]), colour);
    expect(await rt.scope(() => values(fromTexture(rt, grey)))).toEqual([5, 5, 5, 1, 6, 6, 6, 1]);
    expect(await rt.scope(() => values(fromTexture(rt, colour)))).toEqual([0, 1, 2, 1, 3, 4, 5, 1]);
    expect(() => toTexture(rt.zeros([2, 1]), grey)).toThrow('takes [1, 2, 1 to 4]');
  });
});

test("a capture runs in the app's encoder on current values, undisturbed by other work", async () => {
  const [source, target] = [appBuffer([0, 0]), appBuffer([0, 0])];
  const [x, y] = [wrapBuffer(rt, source, [2]), wrapBuffer(rt, target, [2])];
  const step = await capture(rt, () => {
    const scaled = mul(add(x, 1), 10);
    copyInto(y, add(scaled, 5));
    return { scaled };
  });
  for (const value of [1, 2]) {
    device.queue.writeBuffer(source, 0, new Float32Array([value, -value]));
    const before = rt.stats();
    const encoder = device.createCommandEncoder();
    step.encode(encoder);
    expect(rt.stats()).toEqual(before);
    await rt.scope(() => add(x, 77).read());
    device.queue.submit([encoder.finish()]);
    await rt.scope(() => mul(add(x, 99), 3).read());
    expect(await values(step.result.scaled)).toEqual([10 + 10 * value, 10 - 10 * value]);
    expect(await values(y)).toEqual([15 + 10 * value, 15 - 10 * value]);
  }
  step.dispose();
  expect(rt.stats().liveBytes).toBe(0);
  expect(() => step.encode(device.createCommandEncoder())).toThrow('disposed');
});

test("a capture's result holds the first run's values, whichever buffers the pool had free", async () => {
  const [x, ...others] = [rt.tensor([1, 2]), rt.full([2], 9), rt.full([2], 9)];
  const { result } = await capture(rt, () => {
    const y = add(add(x, 1), 1);
    for (const other of others) other.dispose();
    return y;
  });
  expect(await values(result)).toEqual([3, 4]);
});

test('a failed write to a texture rejects one later flush', async () => {
  const texture = device.createTexture({ size: [2, 1], format: 'rgba8unorm', usage: STORAGE_BINDING });
  toTexture(rt.tensor([0, 1], [1, 2]), texture);
  texture.destroy();
  await rt.flush();
  await rt.sync();
  await expect(rt.flush()).rejects.toThrow(/destroyed/i);
  await rt.flush();
});

test('on a borrowed device, slow work goes out a little at a time, and quick work all at once', async () => {
  const finish = device.queue.onSubmittedWorkDone.bind(device.queue);
  let [clock, waiting, mostWaiting, counted, msPerDispatch] = [0, 0, 0, 0, 0];
  const now = vi.spyOn(performance, 'now').mockImplementation(() => clock);
  device.queue.onSubmittedWorkDone = async () => {
    const dispatches = rt.stats().dispatches - counted;
    counted += dispatches;
    waiting += dispatches;
    mostWaiting = Math.max(mostWaiting, waiting);
    await finish();
    waiting -= dispatches;
    clock += dispatches * msPerDispatch;
  };
  const chain = () => rt.scope(() => values(ramp(40).reduce((x) => add(x, 1), rt.tensor([0]))));
  msPerDispatch = 2;
  expect(await chain()).toEqual([40]);
  expect(mostWaiting).toBeLessThanOrEqual(8);
  msPerDispatch = 0.01;
  await chain();
  await finish();
  const before = rt.stats().submits;
  await chain();
  expect(rt.stats().submits - before).toBe(1);
  now.mockRestore();
});

describe("the user's WGSL", () => {
  const cube = defineKernel({
    name: 'cube',
    inputs: ['x'],
    outputs: ['y'],
    params: { scale: 'f32' },
    wgsl: 'fn each(i: u32) { y[i] = params.scale * x[i] * x[i] * x[i]; }',
  });
  function halfCube(x) {
    const y = rt.empty(x.shape);
    cube({ x, y, scale: 0.5 });
    return withGradient(y, [x], (grad) => [mul(grad, mul(mul(x, x), 1.5))]);
  }

  test('runs paged, replayed and differentiated', async () => {
    const data = ramp(300).map((i) => i % 7);
    const x = rt.parameter(data);
    const replayed = replay(rt, halfCube);
    replayed(rt.zeros([300]));
    expect(await values(replayed(x))).toEqual(data.map((v) => v ** 3 / 2));
    const { gradients } = valueAndGrad(new Map([['x', x]]), () => sum(rt.scope(() => halfCube(add(x, 0)))));
    expect(await values(gradients.get('x'))).toEqual(data.map((v) => 1.5 * v ** 2));
  });

  const broken = defineKernel({
    name: 'cube',
    inputs: [],
    outputs: ['y'],
    wgsl: 'fn each(i: u32) {\n y[i] = nope;\n}',
  });

  test('takes signed integers', async () => {
    const wgsl = '// No arrayLength(&y) here.\nfn each(i: u32) { y[i] = y[i] + params.by; }';
    const shift = defineKernel({ name: 'shift', inputs: [], outputs: ['y'], params: { by: 'i32' }, wgsl });
    const y = rt.tensor(Int32Array.of(1, 7));
    shift({ y, by: -5 });
    expect(await values(y)).toEqual([-4, 2]);
    expect(() => shift({ y, by: 0.5 })).toThrow('"by" as i32');
  });

  test('is refused where it would go wrong silently, or spoil the work beside it', () => {
    const define = (changes) => () => defineKernel({ name: 'k', inputs: [], outputs: ['y'], wgsl: '', ...changes });
    expect(define({ wgsl: 'fn each(i: u32) { y[i] = f32(arrayLength(&y)); }' })).toThrow('Pass the size');
    expect(define({ params: { by: 'vec2f' } })).toThrow('"by" must be u32, i32 or f32');
    const buffer = appBuffer(ramp(128));
    const [x, y] = [0, 256].map((offset) => wrapBuffer(rt, buffer, [2], { offset }));
    expect(() => cube({ x, y, scale: 1 })).toThrow('"x" and the output "y" share a buffer');
  });

  test('may give its input a new gradient, but not a misshapen one', async () => {
    const x = rt.parameter([1, 2]);
    const gradient = (backward) =>
      valueAndGrad(new Map([['x', x]]), () => sum(withGradient(x, [x], backward))).gradients.get('x');
    expect(await values(gradient((grad) => [neg(grad)]))).toEqual([-1, -1]);
    expect(() => gradient((grad) => [sum(grad)])).toThrow('input 0 has shape [], and should have [2]');
    expect(() => gradient((grad) => grad)).toThrow('must return an array');
  });

  test("that fails on its way to the app's buffer rejects the flush, and the next copy is sound", async () => {
    const [y, target] = [rt.empty([2]), wrapBuffer(rt, appBuffer([0, 0]), [2])];
    broken({ y });
    copyInto(target, y);
    await expect(rt.flush()).rejects.toThrow('Cannot compile cube');
    const stale = expect(add(target, 1).read()).rejects.toThrow('Cannot compile cube');
    copyInto(target, rt.tensor([3, 4]));
    await rt.flush();
    expect(await values(target)).toEqual([3, 4]);
    await stale;
  });

  test('has its faults named, by its own line', async () => {
    const y = rt.empty([1]);
    expect(() => cube({ y, scale: 1 })).toThrow('cube needs the tensor "x"');
    expect(() => cube({ x: rt.zeros([1]), y })).toThrow('cube needs "scale"');
    await expect(capture(rt, () => broken({ y: rt.empty([1]) }))).rejects.toThrow(/Cannot compile cube.*:2:/s);
  });
});
