import type { ByteReader } from '../safetensors/byte-reader.js';
import { bytesPerElement } from '../safetensors/header.js';
import { corrupt, littleEndian, type Pickle, readPickle, textOf } from './pickle.js';
import { type StateOptions, stateDict } from './state-dict.js';
import { denseBytes, type Storage, spanOf, storageOf, type View } from './views.js';
import { RECORD, ZipRecord } from './zip.js';

export interface StoredTensor {
  name: string;
  dtype: string;
  shape: number[];
  /** Dense and row-major. */
  bytes: Uint8Array;
}

type Tensors = AsyncGenerator<StoredTensor>;

/** The first pickle of a file from before PyTorch 1.6. */
const LEGACY_MAGIC = littleEndian(Uint8Array.of(0x6c, 0xfc, 0x9c, 0x46, 0xf9, 0x20, 0x6a, 0xa8, 0x50, 0x19));
const PICKLE_START = 0x80;

function stored(view: View, bytes: Uint8Array): StoredTensor {
  return { name: view.name, dtype: view.dtype, shape: view.shape, bytes: denseBytes(view, bytes) };
}

/** Views whose bytes overlap, and so are read together. */
function overlapping(views: View[]): { start: number; end: number; views: View[] }[] {
  const runs: ReturnType<typeof overlapping> = [];
  for (const view of views.toSorted((a, b) => spanOf(a)[0] - spanOf(b)[0])) {
    const [start, end] = spanOf(view);
    if (start >= (runs.at(-1)?.end ?? 0) || runs.length === 0) runs.push({ start, end, views: [] });
    const run = runs[runs.length - 1];
    run.end = Math.max(run.end, end);
    run.views.push(view);
  }
  return runs;
}

/** What a pickle holds itself, and what it says will follow it. */
class Contents {
  readonly arrays: StoredTensor[] = [];
  private readonly pending = new Map<string, Storage & { views: View[] }>();

  constructor({ value, persistent }: Pickle, options: StateOptions) {
    for (const storage of persistent.map(storageOf)) {
      if (!storage) continue;
      if ((this.pending.get(storage.key) ?? storage).bytes !== storage.bytes) throw corrupt('a storage has two sizes');
      this.pending.set(storage.key, { ...storage, views: [] });
    }
    for (const view of stateDict(value, options)) {
      if (typeof view.data === 'string') this.storage(view.data).views.push(view);
      else this.arrays.push(stored(view, view.data));
    }
  }

  storage(key: string): Storage & { views: View[] } {
    const storage = this.pending.get(key);
    if (!storage) throw corrupt('it has data that its pickle does not describe');
    return storage;
  }

  /** Moves the reader past a storage, holding only the bytes of one wanted tensor at a time. */
  async *read(reader: ByteReader, key: string): Tensors {
    const { views, bytes } = this.storage(key);
    this.pending.delete(key);
    const what = views.length > 0 ? `"${views[0].name}"` : 'its data';
    let at = 0;
    for (const run of overlapping(views)) {
      await reader.read(run.start - at, what);
      const held = await reader.take(run.end - run.start, what);
      for (const view of run.views) yield stored(view, held.subarray(spanOf(view)[0] - run.start));
      at = run.end;
    }
    await reader.read(bytes - at, what);
  }

  finish(): void {
    const lacking = [...this.pending.values()].find(({ views }) => views.length > 0);
    if (lacking) throw corrupt(`it lacks the data of "${lacking.views[0].name}"`);
  }
}

const bigEndian = (): Error => new Error('The checkpoint is big-endian, which is not supported');

async function* readZip(reader: ByteReader, options: StateOptions): Tensors {
  let contents: Contents | undefined;
  for (let record = await ZipRecord.next(reader); record; record = await ZipRecord.next(reader)) {
    if (record.name === 'data.pkl' && !contents) {
      record.verify();
      const pickle = await readPickle(reader);
      await record.close();
      contents = new Contents(pickle, options);
      yield* contents.arrays;
      continue;
    }
    const key = /^data\/(.+)/.exec(record.name)?.[1];
    if (key === undefined) {
      if (textOf(await record.readSmall()) === 'big') throw bigEndian();
    } else if (contents) {
      if (contents.storage(key).views.length > 0) record.verify();
      yield* contents.read(reader, key);
    } else break;
    await record.close();
  }
  if (!contents)
    throw new Error('This is not a checkpoint as torch.save writes it: it is TorchScript or another archive');
  contents.finish();
}

/** After the magic number come a version, facts about the machine, the checkpoint, and the order of its storages. */
async function* readLegacy(reader: ByteReader, options: StateOptions): Tensors {
  await readPickle(reader);
  const { value: machine } = await readPickle(reader);
  if (machine instanceof Map && [...machine.values()].includes(false)) throw bigEndian();
  const contents = new Contents(await readPickle(reader), options);
  yield* contents.arrays;
  const { value: keys } = await readPickle(reader);
  for (const key of Array.isArray(keys) ? keys.map(textOf) : []) {
    const { dtype, bytes } = contents.storage(key);
    const length = littleEndian(await reader.take(8, 'its data'));
    if (length * bytesPerElement(dtype) !== bytes) throw corrupt('a storage has two sizes');
    yield* contents.read(reader, key);
  }
  contents.finish();
}

/** The wanted tensors of a file from `torch.save` or `pickle.dump`, in the order of their data. */
export async function* storedTensors(reader: ByteReader, options: StateOptions = {}): Tensors {
  const start = await reader.peek(8);
  if (start.length < 8) await reader.read(8, 'its header');
  if (littleEndian(start.subarray(0, 4)) === RECORD) return yield* readZip(reader, options);
  if (start[0] !== PICKLE_START) {
    const reason =
      textOf(start) === 'version ' ? 'it is a Git LFS pointer' : 'it is neither a zip archive nor a binary pickle';
    throw new Error(`This is not a PyTorch or NumPy checkpoint: ${reason}`);
  }
  const pickle = await readPickle(reader);
  if (pickle.value === LEGACY_MAGIC) return yield* readLegacy(reader, options);
  const contents = new Contents(pickle, options);
  yield* contents.arrays;
  contents.finish();
}
