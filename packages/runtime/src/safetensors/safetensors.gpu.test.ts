import { Random } from '@deixis/kernels/testing';
import fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { createRuntime, readSafetensors, readShardedSafetensors, writeSafetensors } from '../index.js';

// Small pages, so that the larger tensors here span several.
const rt = await createRuntime({ pageBytes: 1024 });
afterAll(() => rt.destroy());

/** A file written from the format's description, apart from our own writer. */
function file(tensors, alter = (header) => header) {
  let end = 0;
  const header = Object.fromEntries(
    Object.entries(tensors).map(([name, [dtype, shape, data]]) => {
      end += data.byteLength;
      return [name, { dtype, shape, data_offsets: [end - data.byteLength, end] }];
    }),
  );
  const json = new TextEncoder().encode(JSON.stringify(alter(header)));
  const parts = [BigUint64Array.of(BigInt(json.length)), json, ...Object.values(tensors).map(([, , data]) => data)];
  return Uint8Array.from(parts.flatMap(({ buffer }) => [...new Uint8Array(buffer)]));
}

async function* inChunks(bytes, size) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.slice(start, start + size);
}

async function contents({ tensors }) {
  return Object.fromEntries(
    await Promise.all([...tensors].map(async ([name, tensor]) => [name, [tensor.shape, await tensor.read()]])),
  );
}

const mixed = file({
  half: ['F16', [3], Uint16Array.of(0x3c00, 0xc100, 0x0001)],
  single: ['F32', [], Float32Array.of(0.1)],
  brain: ['BF16', [1, 1], Uint16Array.of(0x4049)],
  empty: ['F32', [0, 2], new Float32Array()],
  double: ['F64', [1], Float64Array.of(2.5)],
  long: ['I64', [2], BigInt64Array.of(-3n, 511n)],
  flags: ['BOOL', [1], Uint8Array.of(1)],
});

test.each([
  ['bytes', mixed],
  ['a blob', new Blob([mixed])],
  ['a stream', new Blob([mixed]).stream()],
  ['chunks of 3', inChunks(mixed, 3)],
])('reads every dtype from %s', async (_, source) => {
  expect(await contents(await readSafetensors(rt, source))).toEqual({
    half: [[3], Float32Array.of(1, -2.5, 2 ** -24)],
    single: [[], Float32Array.of(0.1)],
    brain: [[1, 1], Float32Array.of(3.140625)],
    empty: [[0, 2], new Float32Array()],
    double: [[1], Float32Array.of(2.5)],
    long: [[2], Int32Array.of(-3, 511)],
    flags: [[1], Int32Array.of(1)],
  });
});

test('whatever is written reads back', () => {
  const named = fc.uniqueArray(
    fc.tuple(
      fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('constructor')),
      fc.array(fc.nat(9), { maxLength: 3 }),
      fc.boolean(),
    ),
    { selector: ([name]) => name, maxLength: 4 },
  );
  const roundTrip = async (specs, chunk) => {
    const random = new Random(chunk);
    const tensors = new Map(
      specs.map(([name, shape, integers]) => {
        const size = shape.reduce((a, b) => a * b, 1);
        return [name, rt.tensor(integers ? random.integers(size, 2 ** 32) : random.floats(size), shape)];
      }),
    );
    const read = await readSafetensors(
      rt,
      inChunks(await writeSafetensors(tensors, { metadata: { note: 'é' } }), chunk),
    );
    expect(read.metadata).toEqual({ format: 'pt', note: 'é' });
    expect(await contents(read)).toEqual(await contents({ tensors }));
  };
  return fc.assert(fc.asyncProperty(named, fc.integer({ min: 1, max: 999 }), roundTrip), { seed: 1, numRuns: 25 });
});

test('8-bit weights take a quarter of the room, and are within half a step', async () => {
  const weight = new Random(1).floats(3 * 333).map((value, i) => value * 100 * Math.floor(i / 333));
  const tensors = new Map([
    ['weight', rt.tensor(weight, [3, 333])],
    ['bias', rt.tensor([0.123])],
  ]);
  const bytes = await writeSafetensors(tensors, { quantize: () => true });
  expect(bytes.length).toBeLessThan(999 + 400);
  const read = await contents(
    await readSafetensors(rt, bytes, { select: (name) => ['weight', 'bias'].includes(name) }),
  );
  expect(Object.keys(read).sort()).toEqual(['bias', 'weight']);
  expect(read.bias[1]).toEqual(Float32Array.of(0.123));
  expect(weight.every((value, i) => Math.abs(read.weight[1][i] - value) <= (100 * Math.floor(i / 333)) / 253)).toBe(
    true,
  );
});

const version1 = { w: ['I8', [2, 1], Int8Array.of(-127, 4)], 'w.q8_scale': ['F32', [2], Float32Array.of(2, 0.5)] };

test('version 1 of the 8-bit format opens', async () => {
  const bytes = file(version1, (header) => ({ ...header, __metadata__: { 'deixis.q8': '1' } }));
  expect(await contents(await readSafetensors(rt, bytes))).toEqual({ w: [[2, 1], Float32Array.of(-254, 2)] });
});

test('opens only the shards that it needs', async () => {
  const one = (name, value) => file({ [name]: ['F32', [1], Float32Array.of(value)] });
  const open = vi.fn((name) => ({ first: one('a', 1), second: one('b', 2), third: one('c', 3) })[name]);
  const index = { weight_map: { a: 'first', b: 'second', c: 'third' } };
  const read = await readShardedSafetensors(rt, index, open, { select: (name) => name !== 'b' });
  expect(await contents(read)).toEqual({ a: [[1], Float32Array.of(1)], c: [[1], Float32Array.of(3)] });
  expect(open.mock.calls).toEqual([['first'], ['third']]);
  await expect(readShardedSafetensors(rt, { weight_map: { a: 'second' } }, open)).rejects.toThrow('does not hold it');
});

const pair = { a: ['F32', [1], Float32Array.of(1)], b: ['F32', [1], Float32Array.of(2)] };

test.each([
  ['truncated: it ends inside "b"', file(pair).subarray(0, -1)],
  ['truncated: it ends inside its header', new Uint8Array()],
  ['data after its last tensor', Uint8Array.of(...file(pair), 0)],
  ['header would be over 100 MB', new TextEncoder().encode('<!DOCTYPE html>')],
  ['Git LFS pointer', new TextEncoder().encode('version https://git-lfs')],
  ['not JSON', file(pair).with(8, 0)],
  ['"a" has 4 bytes, which is not F32 [2]', file(pair, (header) => ({ ...header, a: { ...header.a, shape: [2] } }))],
  ['overlaps', file(pair, (header) => ({ ...header, b: header.a }))],
  ['lacks a valid dtype', file(pair, (header) => ({ ...header, b: null }))],
  ['F8_E4M3, which is not supported', file({ ...pair, c: ['F8_E4M3', [1], Uint8Array.of(1)] })],
  ['do not fit 32 bits', file({ ...pair, c: ['I64', [1], BigInt64Array.of(2n ** 31n)] })],
  ['format version 2', file(version1, (header) => ({ ...header, __metadata__: { 'deixis.q8': '2' } }))],
])('a bad file is refused, and leaves nothing behind: %s', async (message, bytes) => {
  const runtime = await createRuntime({ device: rt.device });
  await expect(readSafetensors(runtime, bytes)).rejects.toThrow(message);
  expect(runtime.stats().liveBytes).toBe(0);
  runtime.destroy();
});

test('an abort cancels a stalled stream', async () => {
  const [controller, cancel] = [new AbortController(), vi.fn()];
  const stream = new ReadableStream({ start: (sink) => sink.enqueue(file(pair).subarray(0, -4)), cancel });
  const reading = readSafetensors(rt, stream, { signal: controller.signal });
  setTimeout(() => controller.abort(new Error('stopped')), 10);
  await expect(reading).rejects.toThrow('stopped');
  expect(cancel).toHaveBeenCalled();
});

test('an abort ends a stalled iterable', async () => {
  const stalled = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) };
  await expect(readSafetensors(rt, stalled, { signal: AbortSignal.timeout(10) })).rejects.toMatchObject({
    name: 'TimeoutError',
  });
});
