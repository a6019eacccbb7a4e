import { createRuntime, crossEntropy, linear, writeSafetensors } from '@deixis/runtime';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { loadResolver, memoryFolder, shippedModel } from './index.js';
import { train } from './loop/train.js';

const runtimes = [];
afterEach(() => {
  for (const runtime of runtimes.splice(0)) runtime.destroy();
});

async function newRuntime() {
  runtimes.push(await createRuntime({ limits: 'default' }));
  return runtimes.at(-1);
}

/** No adapter at hand can be filled up safely, so from here on its allocations fail as WebGPU says they do. */
function exhaustMemory({ device }) {
  const [createBuffer, push, pop] = ['createBuffer', 'pushErrorScope', 'popErrorScope'].map((name) =>
    device[name].bind(device),
  );
  const scopes = [];
  device.pushErrorScope = (filter) => scopes.push({ filter }) && push(filter);
  device.popErrorScope = () => {
    const { error } = scopes.pop();
    return pop().then((real) => error ?? real);
  };
  device.createBuffer = (descriptor) => {
    scopes.findLast(({ filter }) => filter === 'out-of-memory').error = { message: 'no room' };
    return createBuffer({ ...descriptor, size: 2 ** 40 });
  };
}

const faults = [
  { name: 'a lost device', strike: (runtime) => runtime.device.destroy(), message: /device was lost/ },
  { name: 'a device out of memory', strike: exhaustMemory, message: /out of memory/ },
];

const talk = (others) => ({
  objects: ['mug', ...Array(others).fill('bolt')].map((description, id) => ({ id, description })),
  messages: [{ role: 'user', content: 'Pass me the mug.' }],
});

function trainOn(runtime, out, onProgress = undefined) {
  const optimizer = { kind: 'adamw', lr: 0.1, weightDecay: 0 };
  const schedule = { kind: 'constant', warmUp: 0 };
  const recipe = { seed: 1, steps: 6, accumulate: 1, validateEvery: 6, checkpointEvery: 2, optimizer, schedule };
  async function start() {
    const weight = runtime.parameter([0, 0], [2, 1]);
    const parameters = new Map([['weight', weight]]);
    return {
      parameters,
      // Each batch is larger than the last, and so needs new memory.
      batch: (index) => 64 * 2 ** index,
      loss: (size) => crossEntropy(linear(runtime.full([size, 1], 1), weight), runtime.tensor(new Int32Array(size))),
      validate: async () => ({ weight: (await weight.read())[0] }),
      merit: () => 0,
      save: async (folder) => folder.write('model.safetensors', await writeSafetensors(parameters)),
      dispose: () => weight.dispose(),
    };
  }
  return train({ runtime, out, recipe, data: 1, start, onProgress });
}

describe.each(faults)('$name', ({ strike, message }) => {
  test('rejects a load and every pending call, and a new runtime works', async () => {
    const runtime = await newRuntime();
    const resolver = await loadResolver({ runtime });
    const once = vi.fn().mockImplementationOnce(() => strike(runtime));
    const onProgress = ({ file, loaded }) => file === 'model.safetensors' && loaded > 0 && once();
    const load = loadResolver({ runtime, onProgress }).catch(String);
    await vi.waitUntil(() => once.mock.calls.length > 0, { timeout: 60_000, interval: 1 });
    const calls = [100, 200].map((others) => resolver.resolve(talk(others)).catch(String));
    for (const outcome of await Promise.all([load, ...calls])) expect(outcome).toMatch(message);

    const again = await loadResolver({ runtime: await newRuntime() });
    expect((await again.resolve(talk(1))).referents).toMatchObject([{ id: 0 }]);
  });

  test('rejects training, which resumes on a new runtime to the same weights', async () => {
    const [runtime, out] = [await newRuntime(), memoryFolder()];
    await expect(trainOn(runtime, out, ({ step }) => step === 3 && strike(runtime))).rejects.toThrow(message);
    const fresh = await newRuntime();
    const { validation } = await trainOn(fresh, memoryFolder());
    expect(await trainOn(fresh, out)).toMatchObject({ resumedFrom: 2, validation });
  });
});

test('a device lost during a stalled download rejects the load', async () => {
  const runtime = await newRuntime();
  const stalled = { stream: new ReadableStream({ pull: () => runtime.device.destroy() }, { highWaterMark: 0 }) };
  const open = async (path) => (path === 'model.safetensors' ? stalled : shippedModel.open(path));
  await expect(loadResolver({ runtime, model: { name: 'slow', open } })).rejects.toThrow('device was lost');
}, 30_000);
