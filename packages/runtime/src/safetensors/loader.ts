import { convertKernel, sizeOf } from '@deixis/kernels';
import { canStack, type Memory, partOf } from '../gpu/memory.js';
import { canPack, packWeight } from '../ops/weights.js';
import type { Runtime } from '../runtime.js';
import type { Tensor } from '../tensor.js';
import type { ByteReader } from './byte-reader.js';
import { corrupt, type Entry, Q8 } from './header.js';

/** The tensor's place among the `count` that have its `key`. */
export interface StackSlot {
  key: string;
  index: number;
  count: number;
}

export interface ReadOptions {
  /** Which tensors to load; by default all. */
  select?(name: string): boolean;
  /** Which matrices to pack as they arrive, so that all of them are never on the GPU in f32 at once. */
  pack?(name: string, tensor: Tensor): 'f16' | 'q8' | undefined;
  /** Which tensors to load side by side, as `adjoin` would leave them but with no second copy. */
  stack?(name: string): StackSlot | undefined;
  signal?: AbortSignal;
}

const PIECE_BYTES = 2 ** 20;
/** Uploads wait in host memory until the GPU takes them, so reading stays at most two such stretches ahead. */
const STRETCH_BYTES = 2 ** 22;

/** The dtypes that the GPU cannot expand, which are rare and small. */
const HOST_ARRAYS: Record<string, new (bytes: ArrayBuffer) => ArrayLike<number | bigint>> = {
  F64: Float64Array,
  I64: BigInt64Array,
  U64: BigUint64Array,
  U32: Uint32Array,
  I16: Int16Array,
  U16: Uint16Array,
  I8: Int8Array,
  U8: Uint8Array,
  BOOL: Uint8Array,
};

/** Streams one file's tensors to the GPU. It owns them until the caller takes `tensors`. */
export class Loader {
  readonly tensors = new Map<string, Tensor>();
  private readonly piece = new Uint8Array(PIECE_BYTES);
  private readonly stacks = new Map<string, Memory>();
  private stretchBytes = 0;
  private lastStretch?: Promise<void>;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: Pick<ReadOptions, 'pack' | 'stack'>,
  ) {}

  async load(entry: Entry, reader: ByteReader, quantized = false): Promise<void> {
    const { dtype, shape, start, end } = entry;
    if (dtype === 'F32' || dtype === 'I32') {
      await this.upload(
        entry,
        reader,
        dtype === 'F32' ? this.allocate(entry) : this.runtime.empty(shape, 'i32', 'exact'),
      );
    } else if (quantized || dtype === 'F16' || dtype === 'BF16') {
      await this.upload(entry, reader, this.runtime.empty([Math.ceil((end - start) / 4)], 'i32', 'exact'));
      if (!quantized) this.expand(entry);
    } else {
      await this.convertOnHost(entry, reader);
    }
    if (!quantized) await this.finish(entry);
  }

  /** Packs a tensor that has its values, if asked, and lets the GPU catch up, so that what was freed really goes. */
  async finish({ name, shape }: Entry): Promise<void> {
    const tensor = this.tensors.get(name) as Tensor;
    const format = tensor.dtype === 'f32' && canPack(tensor) && this.options.pack?.(name, tensor);
    if (format) {
      this.tensors.set(name, packWeight(tensor, { format }));
      tensor.dispose();
    }
    await this.keepPace(4 * sizeOf(shape), this.tensors.get(name) as Tensor);
  }

  /** Replaces a tensor's packed words with its values. */
  expand(entry: Entry): void {
    const { name, dtype, shape } = entry;
    const from = dtype === 'F16' ? 'f16' : dtype === 'BF16' ? 'bf16' : 'q8';
    const [x, scales] = [this.tensors.get(name), from === 'q8' ? this.tensors.get(name + Q8.scale) : undefined];
    if (from === 'q8' && (shape.length < 2 || scales?.size !== shape[0] || scales.dtype !== 'f32')) {
      throw corrupt(`"${name}" does not have one scale for each row`);
    }
    const out = this.allocate(entry);
    this.tensors.set(name, out);
    this.runtime.launch(
      convertKernel,
      { from, size: sizeOf(shape), columns: sizeOf(shape.slice(1)) },
      { x, scales, out },
    );
    x?.dispose();
    scales?.dispose();
    if (scales) this.tensors.delete(name + Q8.scale);
  }

  private allocate({ name, shape }: Entry): Tensor {
    const { runtime } = this;
    const [slot, bytes] = [this.options.stack?.(name), 4 * sizeOf(shape)];
    if (!slot || !canStack(runtime, bytes, slot.count)) return runtime.empty(shape, 'f32', 'exact');
    return runtime.scope(() => {
      const key = `${bytes} ${slot.count} ${slot.key}`;
      const known = this.stacks.get(key);
      // A stack whose parts were all packed has been freed.
      const whole = known?.references ? known : runtime.empty([slot.count, bytes / 4], 'i32', 'exact').memory;
      this.stacks.set(key, whole);
      return runtime.view(partOf(whole, { bytes, offset: slot.index * bytes }), shape, 'f32');
    });
  }

  private async upload({ name, start, end }: Entry, reader: ByteReader, tensor: Tensor): Promise<void> {
    this.tensors.set(name, tensor.keep());
    for (let offset = 0; offset < end - start; offset += PIECE_BYTES) {
      const length = Math.min(PIECE_BYTES, end - start - offset);
      await reader.read(length, `"${name}"`, this.piece);
      this.runtime.queue.write(tensor.memory, offset, this.piece.subarray(0, Math.ceil(length / 4) * 4));
      if (length === PIECE_BYTES) await this.keepPace(length, tensor);
    }
  }

  private async keepPace(bytes: number, written: Tensor): Promise<void> {
    this.stretchBytes += bytes;
    if (this.stretchBytes < STRETCH_BYTES) return;
    this.stretchBytes = 0;
    await this.lastStretch;
    this.lastStretch = this.runtime.sync([written]);
    // The last stretch's failure is heard when the caller checks its tensors.
    this.lastStretch.catch(() => {});
  }

  private async convertOnHost({ name, dtype, shape, start, end }: Entry, reader: ByteReader): Promise<void> {
    if (!Object.hasOwn(HOST_ARRAYS, dtype)) throw new Error(`"${name}" is stored as ${dtype}, which is not supported`);
    const bytes = await reader.take(end - start, `"${name}"`);
    const stored = new HOST_ARRAYS[dtype](bytes.buffer);
    const values = dtype === 'F64' ? Float32Array.from(stored, Number) : Int32Array.from(stored, Number);
    if (dtype !== 'F64' && values.some((value, i) => value !== Number(stored[i]))) {
      throw new RangeError(`"${name}" holds integers that do not fit 32 bits`);
    }
    this.tensors.set(name, this.runtime.parameter(values, shape));
  }
}

export function disposeAll(tensors: Map<string, Tensor>): void {
  for (const tensor of tensors.values()) tensor.dispose();
}
