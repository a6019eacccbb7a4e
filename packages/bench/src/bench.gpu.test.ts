import { matmulKernel, tuningKey } from '@deixis/kernels';
import { arithmeticProbes, bandwidthProbes, expectationOf, prepareTrial, Random } from '@deixis/kernels/testing';
import { createRuntime, layerNorm, matmul, softmax } from '@deixis/runtime';
import { afterAll, expect, test, vi } from 'vitest';
import example from '../example/matmul.wgsl?raw';
import {
  forceVariants,
  formatBenchmarks,
  formatChecks,
  formatProfile,
  parseShape,
  profileWork,
  runBenchmarks,
  runChecks,
  traceOf,
  tune,
} from './index.js';
import { race } from './rows.js';
import { shadersRunBy } from './shaders.js';
import { suiteOf } from './shapes.js';
import { summarize } from './timing.js';
import { compileUserKernel } from './user-kernel.js';

// One run of each contender stands in for the timing loop, and the last of them wins.
vi.mock('./timing.js', async (original) => {
  const timing = await original();
  async function timeInterleaved(runners) {
    for (const run of runners) await run(1);
    return runners.map((_, i) => timing.summarize([10 / (i + 1)]));
  }
  return { ...timing, timeInterleaved };
});

const rt = await createRuntime();
afterAll(() => rt.destroy());
const ceilings = { gflops: 10, gbps: 1 };

test('the median ignores an outlier', () => {
  expect(summarize([3, 100, 1, 2])).toEqual({ median: 2.5, min: 1, max: 100, samples: 4 });
});

test('a contender that is wrong or fails to start is reported, never timed, and freed', async () => {
  const [run, dispose] = [vi.fn(), vi.fn()];
  const entries = await race([
    {
      name: 'wrong',
      ours: true,
      prepare: async () => ({ check: async () => ({ error: 1, fault: 'off' }), run, dispose }),
    },
    { name: 'broken', ours: false, prepare: () => Promise.reject(new Error('no device')) },
  ]);
  expect(entries.map(({ fault, ms }) => [fault, ms])).toEqual([
    ['off', undefined],
    ['no device', undefined],
  ]);
  expect([run.mock.calls.length, dispose.mock.calls.length]).toEqual([0, 1]);
});

test('checks take a filter, and one that matches nothing is an error', async () => {
  expect(formatChecks(await runChecks(rt, { filter: 'adamw' }))).toMatch(/ok +adamW fused.*4 of 4 checks passed/s);
  await expect(runChecks(rt, { filter: 'conv9d' })).rejects.toThrow('Nothing matches "conv9d"');
});

test('the probes do all their work, and one that stops a round early fails its check', async () => {
  const [probe] = arithmeticProbes(2);
  const early = { ...probe, plan: { launches: [{ ...probe.plan.launches[0], params: { rounds: 63 } }] } };
  for (const each of [probe, early, ...bandwidthProbes(32_768)]) {
    const trial = await prepareTrial(rt.device, each.plan, each.inputs, each.expected);
    expect(Boolean((await trial.check().finally(trial.destroy)).fault)).toBe(each === early);
  }
});

test('a typed shape gives a report with rates and WGSL, which survives JSON', async () => {
  const report = await runBenchmarks(rt, { shapes: [parseShape('softmax 5x50 log')], wgsl: true, ceilings });
  expect(JSON.parse(JSON.stringify(report))).toEqual(report);
  const [{ entries, shaders }] = report.rows;
  expect(entries[0]).toMatchObject({ gbps: 2000 / 10 / 1e6, share: 2000 / 10 / 1e6, bound: 'bandwidth' });
  expect(shaders.map(({ variant }) => variant)).toEqual(entries.map(({ name }) => name));
  const text = formatBenchmarks(report);
  expect(text).toMatch(/@compute.*Adapter: .*softmax 5x50 log/s);
  expect(text.includes('SOFTWARE ADAPTER')).toBe(rt.adapter.software);
});

test('a device with no timestamps is timed by the wall clock, and the report says so', async () => {
  const plain = await createRuntime({ limits: 'default' });
  const report = await runBenchmarks(plain, { shapes: [parseShape('softmax 2x8')], ceilings });
  plain.destroy();
  expect([report.failed, report.timer]).toEqual([0, 'wall clock']);
  expect(formatBenchmarks(report)).toContain('no timestamps');
});

test('a shape that would take hours is refused', async () => {
  const shapes = [parseShape('attention 1x64x65536x65536x16')];
  await expect(runBenchmarks(rt, { shapes })).rejects.toThrow(/GFLOP a run, over the limit/);
});

async function checkOwn(code, referenceFlops) {
  const shape = parseShape('matmul 17x5x33');
  const bind = await compileUserKernel(rt.device, { name: 'my.wgsl', code }, shape);
  const suite = suiteOf('matmul');
  const inputs = suite.inputs(shape.problem, new Random(1));
  const trial = await prepareTrial(
    rt.device,
    bind,
    inputs,
    expectationOf(suite, shape.problem, inputs, referenceFlops),
  );
  const { fault } = await trial.check().finally(trial.destroy);
  if (fault) throw new Error(fault);
  return 'right';
}

test.each([
  ['as it is', example],
  ['with CRLF', example.replaceAll('\n', '\r\n')],
  ['with braces in comments', `/* fn /* { */ } */ // fn f() {\n${example.replace('var sum', '// }\nvar sum')}`],
  ['with a helper first', `fn f(x: u32) -> u32 { if (x > 1) { return x >> 1; } return x; }\n${example}`],
])('the example kernel is right %s', async (_, code) => {
  expect(await checkOwn(code)).toBe('right');
});

test.each([
  ['sum += a', 'sum += c', /^my\.wgsl:23:12: .*'c'.*\n +sum \+= c.*\n {13}\^$/],
  ['sum += a', 'sum -= a', /out\[\d+\] is .*should be/],
  ['n / 16,', 'n / 32,', /out\[32\] was not written/],
  ['n / 16,', 'width / 16,', /grid of my.wgsl has "width"/],
  ['n / 16,', 'n / 0,', /each side must be 1 to/],
  ['// grid', '// ', /needs a line that counts its workgroups/],
  ['  n: u32,', '  n: u32, depth: u32,', /uniform of my.wgsl has "depth"/],
  [/\bout\b/g, 'c', /binds "c", and the operands are a, b, out/],
])("a user's kernel with %s as %s is refused", async (right, wrong, message) => {
  await expect(checkOwn(example.replace(right, wrong))).rejects.toThrow(message);
});

test('a check on a sample of rows passes a right kernel, and names the place where a wrong one is wrong', async () => {
  expect(await checkOwn(example, 1)).toBe('right');
  const wrong = example.replace('= sum;', '= sum + f32(row == 16 && column == 32);');
  await expect(checkOwn(wrong, 1)).rejects.toThrow('out[560] is');
});

test('forced variants are the ones that run', async () => {
  const own = await createRuntime({ device: rt.device });
  forceVariants(own, ['hardware', 'softmax=thread-per-row']);
  const x = own.zeros([2, 128]);
  const shaders = await shadersRunBy(own, () => softmax(layerNorm(x)).read());
  expect(shaders.map(({ variant }) => variant === 'thread-per-row')).toEqual([false, true]);
  expect(() => forceVariants(own, ['matmul=quick'])).toThrow('matmul has no variant "quick"');
  expect(() => forceVariants(own, ['split-k'])).toThrow('KERNEL=VARIANT');
  own.destroy();
});

test('tune adds the winner of each launched problem to the table, and the runtime then runs it', async () => {
  const earlier = { [tuningKey(matmulKernel, { m: 1, k: 1, n: 1 })]: 'few-rows' };
  const own = await createRuntime({
    device: rt.device,
    tuning: { version: 1, adapter: rt.adapter.name, variants: earlier },
  });
  const work = () => own.scope(() => softmax(own.zeros([3, 8])).read());
  const tuned = [];
  const table = await tune(own, work, { onTuned: (each) => tuned.push(each) });
  const [{ key, entries }] = tuned;
  expect(table.variants).toEqual({ ...earlier, [key]: entries.at(-1).name });
  expect((await shadersRunBy(own, work)).at(-1).variant).toBe(entries.at(-1).name);
  await expect(tune(own, () => {})).rejects.toThrow('nothing to tune');
  own.destroy();
});

test('a profile tallies each dispatch once, and its trace has an event for each', async () => {
  const x = rt.zeros([4, 4]);
  const report = await profileWork(rt, 'twice', () => rt.scope(() => softmax(matmul(matmul(x, x), x)).read()));
  const counts = report.kernels.map(({ name, dispatches }) => `${name.split(' ')[0]} ${dispatches}`);
  expect(counts.sort()).toEqual(['matmul 2', 'softmax 1']);
  const events = traceOf(report).traceEvents.filter(({ ph }) => ph === 'X');
  expect(events.map(({ name }) => name)).toEqual(['matmul', 'matmul', 'softmax']);
  expect(formatProfile(report)).toMatch(/twice: .* in 3 dispatches/);
});
