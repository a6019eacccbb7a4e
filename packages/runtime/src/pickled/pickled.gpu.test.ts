import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { createRuntime, readPickled, readSafetensors, writeSafetensors } from '../index.js';
import { ByteReader } from '../safetensors/byte-reader.js';
import expected from './fixtures/expected.json';
import { storedTensors } from './formats.js';

const rt = await createRuntime({ limits: 'default' });
afterAll(() => rt.destroy());

const inlined = import.meta.glob('./fixtures/*.{pth,ckpt,pkl}', {
  query: '?url&inline',
  import: 'default',
  eager: true,
});
const files = {};
for (const [path, url] of Object.entries(inlined)) {
  files[path.split('/').at(-1)] = new Uint8Array(await (await fetch(url)).arrayBuffer());
}
const encode = (text) => new TextEncoder().encode(text);

async function* inChunks(bytes, size) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.slice(start, start + size);
}

async function contents(source, options) {
  const { tensors } = await readPickled(rt, source, options);
  const read = async ([name, tensor]) => [name, [tensor.shape, [...(await tensor.read())]]];
  return Object.fromEntries(await Promise.all([...tensors].map(read)));
}

async function parse(source) {
  const tensors = [];
  for await (const tensor of storedTensors(new ByteReader(source, 'The checkpoint'))) tensors.push(tensor);
  return tensors;
}

test.each([
  ['training.pth', expected.torch],
  ['legacy.pth', expected.torch],
  ['lightning.ckpt', expected.torch],
  ['protocol2.pkl', expected.numpy],
  ['protocol5.pkl', expected.numpy],
  ['python2.pkl', { matrix: expected.numpy.matrix }],
])('%s gives the values that Python saved', async (name, values) => {
  expect(await contents(files[name])).toEqual(values);
  expect(await parse(inChunks(files[name], 7))).toEqual(await parse(files[name]));
});

test.each(['training.pth', 'legacy.pth'])('takes the section and the tensors that are asked for: %s', async (name) => {
  expect(await contents(files[name], { section: 'model' })).toEqual({ plain: [[2], [1, 1]] });
  const seen = [];
  const select = (tensor) => seen.push(tensor) && tensor === 'second';
  expect(await contents(files[name], { select })).toEqual({ second: expected.torch.second });
  expect(seen).toEqual(Object.keys(expected.torch));
});

function withFlippedWeight(bytes) {
  const value = new Uint8Array(Float32Array.of(expected.torch.second[1][0]).buffer);
  const at = bytes.findIndex((_, start) => value.every((byte, offset) => bytes[start + offset] === byte));
  return bytes.with(at, bytes[at] ^ 1);
}

test.each([
  ['fails its checksum', withFlippedWeight(files['training.pth'])],
  ['is truncated', files['legacy.pth'].subarray(0, -1)],
  ['whole Python model', files['module.pth']],
  ['compressed archive', files['training.pth'].with(8, 8)],
  ['Git LFS pointer', encode('version https://git-lfs')],
  ['neither a zip archive nor a binary pickle', encode('<!DOCTYPE html>')],
  ['no weights under "args". Its keys are "model", "model_ema"', files['training.pth'], { section: 'args' }],
])('a bad file is refused, and leaves nothing behind: %s', async (message, bytes, options) => {
  const runtime = await createRuntime({ device: rt.device });
  await expect(readPickled(runtime, bytes, options)).rejects.toThrow(message);
  expect(runtime.stats().liveBytes).toBe(0);
  runtime.destroy();
});

const RUNS = Number(import.meta.env.VITE_FUZZ_RUNS ?? 200);
const good = fc.constantFrom(...Object.keys(files).filter((name) => name !== 'module.pth')).map((name) => files[name]);
const damage = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 0, max: 255 })), { minLength: 1, maxLength: 3 });
const damaged = (bytes, edits) => edits.reduce((result, [at, byte]) => result.with(at % bytes.length, byte), bytes);
const explained = ({ message }) =>
  void expect(message).toMatch(/^(The checkpoint|The safetensors file|The file's|This is not|A tensor|")/);

test('a file cut anywhere is called truncated', async () => {
  const cut = async (bytes, at) => {
    await expect(parse(bytes.subarray(0, at % bytes.length))).rejects.toThrow('is truncated');
  };
  await fc.assert(fc.asyncProperty(good, fc.nat(), cut), { seed: 1, numRuns: RUNS / 4 });
});

test('a damaged pickled file loads or is explained, and a zip never loads other values', async () => {
  const original = await parse(files['training.pth']);
  const check = (bytes, edits) =>
    parse(damaged(bytes, edits)).then((tensors) => {
      if (bytes === files['training.pth']) expect(tensors).toEqual(original);
    }, explained);
  await fc.assert(fc.asyncProperty(good, damage, check), { seed: 2, numRuns: RUNS });
});

test('damaged safetensors load or are explained, and leave nothing behind', async () => {
  const runtime = await createRuntime({ device: rt.device });
  const tensors = new Map([
    ['a', rt.tensor([1, 2, 3, 4], [2, 2])],
    ['b', rt.tensor(Int32Array.of(5), [1])],
  ]);
  const bytes = await writeSafetensors(tensors, { quantize: () => true });
  const printable = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...encode('0129-.,[]"FIU'))), { maxLength: 2 });
  const check = async (edits) => {
    await readSafetensors(runtime, damaged(bytes, edits)).then(
      (read) => read.tensors.forEach((tensor) => void tensor.dispose()),
      explained,
    );
    expect(runtime.stats().liveBytes).toBe(0);
  };
  await fc.assert(fc.asyncProperty(fc.oneof(damage, printable), check), { seed: 3, numRuns: RUNS });
  runtime.destroy();
});
