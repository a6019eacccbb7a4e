// The kernels' own cases run here, because the runtime is what finds a device.
import { matmulKernel, planKernel } from '@deixis/kernels';
import { checkCase, prepareTrial, suites } from '@deixis/kernels/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { createRuntime } from './index.js';

const rt = await createRuntime({ experimental: true });
afterAll(() => rt.destroy());

describe.each(suites.map((suite) => [suite.kernel.name, suite]))('%s', (_, suite) => {
  const checked = new Set();

  test.each(suite.cases.filter(({ benchmark }) => !benchmark).map((each) => [each.name, each]))(
    '%s',
    async (_, testCase) => {
      const results = await checkCase(rt.device, suite, testCase);
      for (const { variant } of results) checked.add(variant);
      expect(results.length).toBeGreaterThan(0);
      expect(results.filter(({ fault }) => fault).map(({ variant, fault }) => `${variant}: ${fault}`)).toEqual([]);
    },
  );

  test('every variant was checked', () => {
    const { subgroups, subgroupMatrix, adapterClass } = rt.target;
    const needs = { 'subgroup-matrix': !!subgroupMatrix, 'subgroup-panel': subgroups && adapterClass !== 'hardware' };
    const runnable = Object.keys(suite.kernel.variants).filter(
      (name) => needs[name] ?? (subgroups || !name.includes('subgroup')),
    );
    expect([...checked].sort()).toEqual(runnable.sort());
  });
});

describe('the checker', () => {
  const inputs = { a: Float32Array.of(1, 2), b: Float32Array.of(3) };
  const faultOf = async (out) => {
    const plan = planKernel(matmulKernel, { m: 2, k: 1, n: 1 }, rt.target);
    const trial = await prepareTrial(rt.device, plan, inputs, { out: Float64Array.from(out) });
    return (await trial.check().finally(trial.destroy)).fault;
  };

  test('passes a right result', async () => expect(await faultOf([3, 6])).toBeUndefined());
  test('fails a slightly wrong one', async () => expect(await faultOf([3, 6.01])).toMatch(/out\[1\] is 6/));
  test('sees a stray write', async () => expect(await faultOf([3])).toMatch(/past the end/));
  test('sees a missing write', async () => expect(await faultOf([3, 6, 0])).toMatch(/not written/));
});
