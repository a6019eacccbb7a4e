import { elementwiseKernel } from '@deixis/kernels';
import { adamWReference, judgeValues, Random } from '@deixis/kernels/testing';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import {
  AdamW,
  add,
  createRuntime,
  crossEntropy,
  dropout,
  embedding,
  gelu,
  layerNorm,
  linear,
  matmul,
  mul,
  narrow,
  softmax,
  sum,
  valueAndGrad,
} from './index.js';

let rt;
beforeEach(async () => {
  rt = await createRuntime({ limits: 'default' });
});
afterEach(() => rt.destroy());

const values = async (tensor) => [...(await tensor.read())];

describe('memory', () => {
  test('a scope frees what it does not return or keep', async () => {
    const outside = rt.tensor([1]);
    let lost, kept;
    const { nested } = rt.scope(() => {
      lost = add(outside, 1);
      kept = add(lost, 1).keep();
      return { nested: [new Map([['x', add(lost, 2)]]), outside] };
    });
    expect([await values(kept), await values(nested[0].get('x')), await values(outside)]).toEqual([[3], [4], [1]]);
    await expect(lost.read()).rejects.toThrow('used after it was disposed');
    expect(() => rt.scope(async () => {})).toThrow('cannot be async');
  });

  test('stays flat over lengths 1 to 512, with exceptions in the middle', async () => {
    const weight = rt.full([4], 1);
    const sweep = async () => {
      for (let length = 1; length <= 512; length++) {
        const forward = () => gelu(layerNorm(rt.tensor(new Float32Array(4 * length), [length, 4]), { weight }));
        await rt.scope(() => forward().read());
        expect(() => rt.scope(() => add(forward(), rt.zeros([3])))).toThrow('broadcast');
      }
      const { liveBytes, allocatedBytes } = rt.stats();
      return { liveBytes, allocatedBytes };
    };
    const first = await sweep();
    expect(await sweep()).toEqual(first);
    expect(first.liveBytes).toBe(256);
    expect(first.allocatedBytes).toBeLessThan(8 * 4 * 4 * 512);
  });

  test('warm work creates nothing, and takes few submits', async () => {
    const forward = () =>
      rt.scope(() => {
        let x = rt.tensor([0, 1]);
        for (let i = 0; i < 200; i++) x = add(x, 1);
        return values(x);
      });
    await forward();
    const cold = rt.stats();
    expect(await forward()).toEqual([200, 201]);
    expect(rt.stats()).toEqual({ ...cold, dispatches: cold.dispatches + 200, submits: cold.submits + 2 });
  });

  test('an empty inner dimension writes zeros into a reused buffer', async () => {
    await rt.scope(() => rt.full([2, 2], 9).read());
    expect(await values(matmul(rt.tensor([], [2, 0]), rt.tensor([], [0, 2])))).toEqual([0, 0, 0, 0]);
    expect(await values(add(rt.zeros([2, 0]), rt.zeros([2, 1])))).toEqual([]);
    expect(await values(sum(rt.zeros([0])))).toEqual([0]);
  });

  test("GPT-2's embedding table, and logits as large, work within a default binding", async () => {
    const [rows, columns] = [50_257, 768];
    const table = rt.parameter(new Random(1).floats(rows * columns), [rows, columns]);
    const all = await table.read();
    expect(all.byteLength).toBeGreaterThan(rt.device.limits.maxStorageBufferBindingSize);
    // Row 43,690 lies across the two pages.
    const ids = Int32Array.of(0, 43_690, rows - 1);
    const expected = [...ids].flatMap((id) => [...all.subarray(id * columns, (id + 1) * columns)]);
    expect(await values(embedding(rt.tensor(ids), table))).toEqual(expected);

    const vocabulary = Float32Array.from({ length: rows }, (_, i) => i % 1000);
    const positions = Float32Array.from({ length: 668 }, (_, i) => i);
    const logits = linear(rt.tensor(positions, [668, 1]), rt.tensor(vocabulary, [rows, 1]));
    expect(await narrow(logits, 0, 667, 1).read()).toEqual(vocabulary.map((value) => 667 * value));
  });
});

describe('overlapping calls', () => {
  test('each gets its own result, though they share pooled buffers', async () => {
    const call = (value) => rt.scope(() => values(mul(softmax(rt.tensor([value, value])), rt.tensor([value]))));
    expect(await Promise.all([2, 4, 6].map(call))).toEqual([
      [1, 1],
      [2, 2],
      [3, 3],
    ]);
  });

  test('an upload never overtakes queued work on its buffer, and copies its data at once', async () => {
    const data = Float32Array.of(1);
    const sums = [1, 2, 3].map((value) => rt.scope(() => add(rt.tensor(data.fill(value)), 10)));
    data.fill(0);
    expect(await Promise.all(sums.map(values))).toEqual([[11], [12], [13]]);
  });
});

describe('failures', () => {
  function launchAltered(alter) {
    const { plan } = elementwiseKernel.variants.packed;
    const kernel = {
      name: 'broken',
      variants: { only: { plan: (...args) => ({ launches: plan(...args).launches.map(alter) }) } },
    };
    const out = rt.empty([1]);
    rt.launch(kernel, { operation: 'identity', shape: [1], inputs: [1] }, { out });
    return out;
  }

  test('a shader that does not compile rejects what depends on it, and nothing else', async () => {
    const bad = add(
      launchAltered((launch) => ({ ...launch, options: { ...launch.options, OPERATION: 'missing' } })),
      1,
    );
    const good = add(rt.tensor([1]), 1);
    await expect(bad.read()).rejects.toThrow(/Cannot compile elementwise\/map.*op_missing/s);
    await expect(rt.sync([bad])).rejects.toThrow('Cannot compile');
    expect(await values(good)).toEqual([2]);
  });

  test("a validation error rejects, stays out of the device's handler, and the next call works", async () => {
    const uncaptured = vi.fn();
    rt.device.onuncapturederror = uncaptured;
    const bad = rt.scope(() =>
      add(
        launchAltered((launch) => ({ ...launch, workgroups: 2 ** 40 })),
        1,
      ).read(),
    );
    await expect(bad).rejects.toThrow('WebGPU refused the work');
    expect(await values(add(rt.full([1], 1), 1))).toEqual([2]);
    expect(uncaptured).not.toHaveBeenCalled();
  });

  test('a buffer that the device refuses rejects its results, and is not reused', async () => {
    const createBuffer = rt.device.createBuffer.bind(rt.device);
    rt.device.createBuffer = (descriptor) => createBuffer({ ...descriptor, size: 2 ** 40 });
    const refused = rt.tensor([1]);
    rt.device.createBuffer = createBuffer;
    await expect(add(refused, 1).read()).rejects.toThrow(/refused|out of memory/);
    refused.dispose();
    expect(await values(rt.tensor([5]))).toEqual([5]);
  });

  test('a lost device rejects pending and later reads', async () => {
    const x = add(rt.tensor([1]), 1);
    await x.read();
    const pending = x.read();
    rt.device.destroy();
    await expect(pending).rejects.toThrow('device was lost');
    await expect(x.read()).rejects.toThrow('device was lost');
  });

  test('a borrowed device outlives its runtime, whose tensors do not mix with others', async () => {
    const guest = await createRuntime({ device: rt.device });
    const x = guest.tensor([1]);
    expect(() => add(rt.tensor([1]), x)).toThrow('different runtimes');
    guest.destroy();
    await expect(x.read()).rejects.toThrow('destroyed');
    expect(await values(add(rt.tensor([1]), 1))).toEqual([2]);
  });

  test('a variant can be forced, and an unknown one is named', async () => {
    const product = () => values(matmul(rt.full([1, 256], 1), rt.full([256, 1], 2)));
    rt.variants = { matmul: 'split-k' };
    expect(await product()).toEqual([512]);
    expect(rt.stats().dispatches).toBe(4);
    rt.variants = { matmul: 'fastest' };
    expect(product).toThrow('matmul has no variant "fastest"');
  });
});

describe('training', () => {
  test.each([undefined, 256])(
    'AdamW clips by the joint norm and follows float64, with pageBytes %s',
    async (pageBytes) => {
      const runtime = await createRuntime({ device: rt.device, pageBytes });
      const random = new Random(2);
      const states = [70, 3].map((size) => ({
        weight: random.floats(size),
        mean: new Float64Array(size),
        variance: new Float64Array(size),
      }));
      const parameters = new Map(states.map(({ weight }, i) => [`${i}`, runtime.parameter(weight)]));
      const optimizer = new AdamW(parameters, { lr: 0.1, weightDecay: (name) => 0.2 * name, maxGradNorm: 2 });
      for (let step = 1; step <= 3; step++) {
        const grads = states.map(({ weight }) => random.floats(weight.length, step ** 2 / 5));
        optimizer.step(new Map(grads.map((grad, i) => [`${i}`, runtime.tensor(grad)])), { lrScale: 0.5 });
        const squaredNorm = [Math.hypot(...grads[0], ...grads[1]) ** 2];
        states.forEach((state, i) => {
          const problem = {
            size: grads[i].length,
            step,
            lr: 0.05,
            betas: [0.9, 0.999],
            eps: 1e-8,
            weightDecay: 0.2 * i,
            maxNorm: 2,
          };
          Object.assign(state, adamWReference(problem, { ...state, grad: grads[i], squaredNorm }));
        });
      }
      for (const [name, weight] of parameters) {
        expect(judgeValues(name, await weight.read(), states[name].weight, 1e-5).fault).toBeUndefined();
      }
      runtime.destroy();
    },
  );

  test('learns, and the same seed gives the same bits, also through a saved optimizer state', async () => {
    async function train(restartAt) {
      const random = new Random(1);
      const [table, head] = [rt.parameter(random.floats(5 * 8), [5, 8]), rt.parameter(random.floats(2 * 8), [2, 8])];
      const parameters = new Map(Object.entries({ table, head }));
      const ids = random.integers(64, 5);
      let optimizer = new AdamW(parameters, { lr: 0.05, maxGradNorm: 1 });
      let loss;
      rt.seed(9);
      for (let step = 0; step < 40; step++) {
        if (step === restartAt) {
          const earlier = optimizer;
          optimizer = new AdamW(parameters, { lr: 0.05, maxGradNorm: 1 });
          optimizer.restore(earlier.state(), earlier.steps);
          earlier.dispose();
        }
        [loss] = await rt.scope(() => {
          const { value, gradients } = valueAndGrad(parameters, () =>
            crossEntropy(
              linear(dropout(embedding(rt.tensor(ids), table), { p: 0.1 }), head),
              rt.tensor(ids.map((id) => id % 2)),
            ),
          );
          optimizer.step(gradients);
          return value.read();
        });
      }
      return { loss, table: await table.read() };
    }
    const first = await train();
    expect(first.loss).toBeLessThan(0.02);
    expect(await train(20)).toEqual(first);
  });

  test('a tied weight takes one step', async () => {
    const weight = rt.parameter([1]);
    const parameters = new Map([
      ['a', weight],
      ['b', weight],
    ]);
    new AdamW(parameters, { lr: 0.25, weightDecay: 0 }).step(valueAndGrad(parameters, () => mul(weight, 3)).gradients);
    expect((await weight.read())[0]).toBeCloseTo(0.75, 5);
  });

  test('an exception while recording frees the tape', () => {
    const x = rt.tensor([1, 2]);
    const before = rt.stats().liveBytes;
    expect(() => valueAndGrad(new Map([['x', x]]), () => gelu(mul(x, x)))).toThrow('one-element');
    expect(rt.stats().liveBytes).toBe(before);
  });
});
