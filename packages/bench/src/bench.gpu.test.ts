import { createRuntime } from '@deixis/runtime';
import { afterAll, expect, test, vi } from 'vitest';
import { formatBenchmarks, formatChecks, runBenchmarks, runChecks } from './index.js';
import { race } from './rows.js';
import { summarize } from './timing.js';

const rt = await createRuntime();
afterAll(() => rt.destroy());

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

test("a report names the adapter, survives JSON, and compares a peer's result", async () => {
  const zeros = {
    name: 'zeros',
    matmul: async ({ m, n }) => ({ run: async () => new Float32Array(m * n), dispose() {} }),
  };
  const report = await runBenchmarks(rt, { filter: 'MATMUL call', peers: [zeros] });
  expect(JSON.parse(JSON.stringify(report))).toEqual(report);
  expect(report.failed).toBe(0);
  const text = formatBenchmarks(report);
  expect(text).toContain(rt.adapter.name);
  expect(text).toMatch(/\* deixis .* GFLOP\/s\n +zeros +FAILED: the result\[\d+\] is 0/);
});

test('checks take a filter, and one that matches nothing is an error', async () => {
  expect(formatChecks(await runChecks(rt, { filter: 'dropout' }))).toMatch(/ok +dropout hashed.*8 of 8 checks passed/s);
  await expect(runChecks(rt, { filter: 'conv9d' })).rejects.toThrow('Nothing matches "conv9d"');
});
