import { createRuntime } from '@deixis/runtime';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { CallRace, shapeCallJob } from './call-rows.js';
import { countCalls } from './counts.js';
import { race } from './rows.js';
import { timeInterleaved } from './timing.js';
import { layerNormWorkload } from './workloads/kernels.js';
import { nmsWorkload } from './workloads/vision-kernels.js';

const rt = await createRuntime();
afterAll(() => rt.destroy());
afterEach(() => vi.restoreAllMocks());

/** Stops the clock. The function that it returns moves it on. */
function fakeClock() {
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  return (ms) => {
    now += ms;
  };
}

test("counts agree with the runtime's own, and the wrappers come off even after a failure", async () => {
  const { run, dispose } = layerNormWorkload(3, 8).deixis(rt);
  const { submit } = rt.device.queue;
  const before = rt.stats();
  const counts = await countCalls(rt.device, run);
  const after = rt.stats();
  expect(counts.dispatches).toBe(1);
  for (const name of ['dispatches', 'submits', 'bindGroups']) expect(counts[name]).toBe(after[name] - before[name]);
  expect(await countCalls(rt.device, async () => rt.device.createBuffer({ size: 4, usage: 8 }))).toMatchObject({
    buffers: 1,
  });
  await expect(countCalls(rt.device, () => Promise.reject(new Error('lost')))).rejects.toThrow('lost');
  expect(rt.device.queue.submit).toBe(submit);
  dispose();
});

test("a runner's own measure replaces the wall clock's", async () => {
  const pass = fakeClock();
  const [own, wall] = await timeInterleaved([async () => pass(500) ?? 3, async () => pass(500)]);
  expect([own.median, wall.median]).toEqual([3, 500]);
});

test.each([
  { ms: 2000, runs: 4, timing: { median: 2000, samples: 3 } },
  { ms: 9000, runs: 2, timing: { median: 9000, samples: 1 } },
  { ms: 20_000, runs: 1, timing: { median: 20_000, samples: 1, cold: true } },
])('a run of $ms ms is made $runs times', async ({ ms, runs, timing }) => {
  const pass = fakeClock();
  const run = vi.fn(async () => pass(ms));
  const prepare = async () => ({ check: () => run().then(() => ({ error: 0 })), run, dispose() {} });
  const [entry] = await race([{ name: 'slow', ours: false, onceAboveMs: 15_000, prepare }], { countOn: rt.device });
  expect(entry.ms).toEqual({ ...timing, min: ms, max: ms });
  expect(run).toHaveBeenCalledTimes(runs);
});

test('an entry that would take too long is skipped, unless the run is full', async () => {
  const pass = fakeClock();
  const taking = (ms) => ({ run: async () => pass(ms) ?? Float32Array.of(1), dispose() {} });
  const workload = (flops) => ({ flops, deixis: () => taking(flops / 1e7), program: () => flops });
  const peers = [{ name: 'slow', prepare: async (flops) => taking(flops / 1e6) }];
  async function entries(flops, full) {
    const calls = new CallRace(rt, { peers, full });
    await calls.run(workload(1e9));
    return (await calls.run(workload(flops))).entries.map(({ skipped, ms }) => skipped ?? ms.median);
  }
  expect(await entries(1e10, false)).toEqual([1000, 10_000]);
  expect(await entries(3e10, false)).toEqual([3000, expect.stringMatching(/about 30 s.*--full/)]);
  expect(await entries(3e10, true)).toEqual([3000, 30_000]);
});

test('a typed shape is raced, and a peer that disagrees is not timed', async () => {
  // A fast clock spends the sampling budget at once.
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 500));
  const zeros = { name: 'zeros', prepare: async () => ({ run: async () => new Float32Array(8), dispose() {} }) };
  const { entries } = await shapeCallJob(rt, { kernel: 'matmul', name: '2x3x4' }, { peers: [zeros] }).run();
  expect(entries[0].counts).toEqual({ dispatches: 1, submits: 1, bindGroups: 0, buffers: 0 });
  expect([entries[1].fault, entries[1].ms]).toEqual([expect.stringMatching(/the result\[\d\] is 0/), undefined]);
  expect(shapeCallJob(rt, { kernel: 'matmul', name: '2x3x4 bias' }, {})).toBeUndefined();
});

test('a peer that lacks the operation says so, and an alternative of ours is checked like a peer', async () => {
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 500));
  const peers = [{ name: 'plain', lacks: { nms: 'it has no NMS' }, prepare: vi.fn() }];
  const alternatives = { wrong: () => ({ run: async () => Float32Array.of(-1, -1), dispose() {} }) };
  const { entries } = await new CallRace(rt, { peers }).run({ ...nmsWorkload(9, 2), alternatives });
  expect(entries.map(({ ms, fault, skipped }) => skipped ?? fault ?? ms.median > 0)).toEqual([
    true,
    expect.stringMatching(/is -1/),
    'it has no NMS',
  ]);
  expect(peers[0].prepare).not.toHaveBeenCalled();
});
