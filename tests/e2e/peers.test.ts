import { expect, test } from 'vitest';
import { deixisJson, hosts } from '../support/command.js';

const underDawn = ['deixis', 'jax-js', 'tfjs'];
const contenders = {
  node: underDawn,
  chromium: [...underDawn, 'onnxruntime-web WebGPU', 'onnxruntime-web WebAssembly (CPU)'],
};

test('--peer keeps the peers that it names, which agree on a convolution', async () => {
  const shape = 'conv2d 1x9x7x3x5x3 stride=2 bias activation=relu';
  const args = ['bench', 'call', '--shape', shape, '--peer', 'JAX', '--peer', 'tfjs', '--host', hosts.at(-1)];
  const [{ entries }] = (await deixisJson(args)).rows;
  expect(entries.map(({ name, fault }) => fault ?? name)).toEqual(underDawn);
});

test.each(hosts)('in %s, every peer agrees with float64 and has its calls counted', async (host) => {
  const { rows } = await deixisJson(['bench', '--shape', 'attention 1x2x8x8x16', '--peers', '--host', host]);
  const { entries } = rows.find(({ kind }) => kind === 'call');
  expect(entries.map(({ name, fault }) => fault ?? name)).toEqual(contenders[host]);
  for (const { name, counts } of entries) expect(counts.dispatches > 0, name).toBe(!name.includes('CPU'));
});
