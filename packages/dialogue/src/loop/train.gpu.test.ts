import {
  awaited,
  createRuntime,
  dropout,
  mean,
  mul,
  readSafetensors,
  sub,
  valueAndGradAsync,
  writeSafetensors,
} from '@deixis/runtime';
import { afterAll, afterEach, expect, test } from 'vitest';
import { memoryFolder, type WritableFolder } from '../folder.js';
import { readRunState, restoreTensors, writeCheckpoint } from './checkpoint.js';
import type { Loop } from './settings.js';
import { train } from './train.js';

const runtime = await createRuntime();
afterAll(() => runtime.destroy());
afterEach(() => expect(runtime.stats().liveBytes).toBe(0));

const base: Loop = {
  seed: 3,
  steps: 6,
  accumulate: 1,
  optimizer: { kind: 'sgd', lr: 0.2, weightDecay: 0.1, momentum: 0.5 },
  schedule: { kind: 'constant', warmUp: 0 },
  validateEvery: 3,
  checkpointEvery: 2,
};

/** Pulls `a` and `b` towards the batch's index, through a loss that reads a value back. */
async function run(
  changes: Partial<Loop>,
  out = memoryFolder(),
  { noise = 0, merit = (a: number) => a, rt = runtime, onProgress = undefined } = {},
) {
  const result = await train({
    runtime: rt,
    onProgress,
    out,
    recipe: { ...base, ...changes },
    data: 1,
    start: async () => {
      const [a, b] = [rt.parameter([1]), rt.parameter([1])];
      const parameters = new Map(Object.entries({ a, b }));
      return {
        parameters,
        batch: async (index, random) => index + noise * random.uniform(),
        *loss(target) {
          const error = sub(a, target);
          const [seen] = yield* awaited(error.read());
          return mean(sub(mul(dropout(error, { p: noise }), seen), b));
        },
        validate: async () => ({ a: (await a.read())[0], b: (await b.read())[0] }),
        merit: (scores) => merit(scores.a),
        save: async (folder) => folder.write('model.safetensors', await writeSafetensors(parameters)),
        dispose: () => parameters.forEach((tensor) => void tensor.dispose()),
      };
    },
  });
  return { ...result, ...result.validation };
}

test('SGD with momentum, accumulation and an average of the weights follow float64', async () => {
  let [a, velocity, average] = [1, 0, 1];
  for (let step = 0; step < 6; step++) {
    velocity = 0.5 * velocity + (a - (2 * step + 0.5)) + 0.1 * a;
    a -= 0.2 * velocity;
    average += (a - average) * (1 - Math.min(0.3, (step + 1) / (step + 10)));
  }
  expect((await run({ accumulate: 2 })).a).toBeCloseTo(a, 4);
  expect((await run({ accumulate: 2, average: 0.3 })).a).toBeCloseTo(average, 4);
});

test('BertAdam corrects no bias, and groups set rates, schedules and what is frozen', async () => {
  const optimizer = { kind: 'bertadam', lr: 0.1, weightDecay: 0 } as const;
  const move = 0.1 / Math.sqrt(0.001);
  const frozen = await run({ steps: 1, optimizer: { ...optimizer, groups: [{ match: '^a', lr: 0 }] } });
  expect(frozen).toMatchObject({ a: 1, b: expect.closeTo(1 + 0.1 * move, 4) });
  const schedule = { kind: 'constant', warmUp: 1, total: 4 } as const;
  const slowed = await run({ steps: 1, optimizer: { ...optimizer, groups: [{ match: 'b', schedule }] } });
  expect(slowed).toMatchObject({ a: expect.closeTo(1 - 0.1 * move, 4), b: expect.closeTo(1 + 0.025 * move, 4) });
});

test('a run that is killed between writes resumes to the same bytes', async () => {
  const changes = { accumulate: 2, average: 0.5, optimizer: { kind: 'adamw', lr: 0.1, weightDecay: 0 } } as const;
  const whole = new Map<string, Uint8Array>();
  await run(changes, memoryFolder(whole), { noise: 0.3 });
  expect(new TextDecoder().decode(whole.get('curves.svg'))).toMatch(/training loss.*validation a.*<circle/s);
  for (const fatal of [2, 6, 9, 11]) {
    const files = new Map<string, Uint8Array>();
    const folder = memoryFolder(files);
    let writes = 0;
    const dying: WritableFolder = {
      ...folder,
      write: (path, bytes) => (++writes === fatal ? Promise.reject(new Error('killed')) : folder.write(path, bytes)),
    };
    await expect(run(changes, dying, { noise: 0.3 })).rejects.toThrow('killed');
    await run(changes, folder, { noise: 0.3 });
    expect(files).toEqual(whole);
  }
});

test('keeps the best step, and stops when its patience runs out', async () => {
  const out = memoryFolder();
  const patient = () => run({ steps: 50, validateEvery: 1, patience: 2 }, out, { merit: (a) => -a });
  expect(await patient()).toMatchObject({ bestStep: 2, steps: 4, resumedFrom: 0 });
  expect(await patient()).toMatchObject({ bestStep: 2, steps: 4, resumedFrom: 4 });
});

test('a folder of another run, model or version is refused and left as it is', async () => {
  const files = new Map<string, Uint8Array>();
  await run({}, memoryFolder(files));
  const before = new Map(files);
  await expect(run({ seed: 4 }, memoryFolder(files))).rejects.toThrow('holds a run with another recipe');
  expect(files).toEqual(before);
  const metadata = { 'deixis.training': JSON.stringify({ version: 7 }) };
  files.set('checkpoint.safetensors', await writeSafetensors(new Map(), { metadata }));
  await expect(run({}, memoryFolder(files))).rejects.toThrow('reads version 1, not 7');
  files.delete('checkpoint.safetensors');
  await expect(run({}, memoryFolder(files))).rejects.toThrow('already holds model.safetensors');
});

test('a lost device rejects, and a new one finishes the run with the same bytes', async () => {
  const [whole, files] = [new Map<string, Uint8Array>(), new Map<string, Uint8Array>()];
  await run({}, memoryFolder(whole));
  const doomed = await createRuntime();
  const onProgress = ({ step }) => step === 5 && doomed.device.destroy();
  await expect(run({}, memoryFolder(files), { rt: doomed, onProgress })).rejects.toThrow(/device was lost/);
  expect((await run({}, memoryFolder(files))).resumedFrom).toBe(4);
  expect(files).toEqual(whole);
});

test('a checkpoint in parts survives a kill between them', async () => {
  const tensors = new Map(['x', 'y', 'z'].map((name) => [name, runtime.parameter([1])]));
  const later = new Map(['x', 'y', 'z'].map((name) => [name, runtime.parameter([2])]));
  const fresh = { recipe: '', data: 0, step: 1, validations: [], losses: [], parts: [] };
  const [state, out] = [{ ...fresh }, memoryFolder()];
  await writeCheckpoint(out, state, tensors, 4);
  const write: WritableFolder['write'] = (path, bytes) =>
    path === 'checkpoint.safetensors' ? Promise.reject(new Error('killed')) : out.write(path, bytes);
  await expect(writeCheckpoint({ ...out, write }, state, later, 4)).rejects.toThrow('killed');
  const first = await readSafetensors(runtime, await out.read('checkpoint.safetensors'), { select: (n) => n !== 'x' });
  expect(first.tensors.size).toBe(0);
  await restoreTensors(runtime, out, await readRunState(runtime, out, fresh), later);
  for (const tensor of later.values()) expect([...(await tensor.read())]).toEqual([1]);
  for (const tensor of [...tensors.values(), ...later.values()]) tensor.dispose();
});

test('a loss that fails during a pause leaks nothing', async () => {
  const weight = runtime.parameter([1]);
  const failing = valueAndGradAsync(new Map([['weight', weight]]), function* () {
    const square = mul(weight, weight);
    yield* awaited(Promise.reject(new Error('no picture')));
    return square;
  });
  await expect(failing).rejects.toThrow('no picture');
  weight.dispose();
});
