import {
  chooseVariant,
  elementwiseKernel,
  type Kernel,
  MAX_RANK,
  pageBytesOf,
  planKernel,
  type Shape,
  sizeOf,
  type Target,
  type TuningTable,
  targetOf,
  tuningKey,
} from '@deixis/kernels';
import { type AdapterDescription, describeAdapter, requestDevice } from './gpu/device.js';
import type { Memory } from './gpu/memory.js';
import { type Block, BufferPool, type Purpose } from './gpu/pool.js';
import { CommandQueue } from './gpu/queue.js';
import type { KernelCall } from './gpu/work.js';
import type { Recorder } from './recording.js';
import { Scopes } from './scopes.js';
import type { Tape } from './tape.js';
import { type DType, Tensor } from './tensor.js';

export interface RuntimeOptions {
  /** A device to borrow. The runtime never destroys it. */
  device?: GPUDevice;
  /** `default` requests no raised limit and no feature. */
  limits?: 'adapter' | 'default';
  /** Also requests the features of the `subgroup-matrix` variant, where the adapter has them. */
  experimental?: boolean;
  /** Starts dropout's random stream. */
  seed?: number;
  /** Kernel names, each with the variant to use wherever it can solve the problem. */
  variants?: Record<string, string>;
  /** What `deixis tune` measured on this adapter. */
  tuning?: TuningTable;
  /** About how long the app's own work may wait behind ours: by default 8 on a borrowed device, else `Infinity`. */
  aheadMs?: number;
  /** Splits tensors above this power of two, if it is less than the device can bind. */
  pageBytes?: number;
}

export interface RuntimeStats {
  liveBytes: number;
  allocatedBytes: number;
  dispatches: number;
  submits: number;
  buffers: number;
  bindGroups: number;
  pipelines: number;
}

const HALF_A_FRAME_MS = 8;

export type TensorData = Float32Array | Int32Array | readonly number[];
type DTypeOf<Data> = Data extends Int32Array ? 'i32' : 'f32';

export class Runtime {
  readonly adapter: AdapterDescription;
  readonly target: Target;
  readonly queue: CommandQueue;
  readonly pageBytes: number;
  variants: Record<string, string>;
  /** Set while `valueAndGrad` records. */
  tape?: Tape;
  /** Set while `replay` records. */
  recorder?: Recorder;
  /** Sees each kernel as it is launched. */
  onLaunch?: (call: KernelCall) => void;
  /** Set it with `tune`. */
  tuning?: TuningTable;
  private readonly pool: BufferPool;
  private readonly scopes = new Scopes();
  private readonly ownsDevice: boolean;
  private randomState = 0;

  constructor(
    readonly device: GPUDevice,
    options: RuntimeOptions,
  ) {
    this.ownsDevice = device !== options.device;
    this.adapter = describeAdapter(device);
    this.target = targetOf(device);
    this.variants = options.variants ?? {};
    this.pageBytes = Math.min(options.pageBytes ?? Number.POSITIVE_INFINITY, pageBytesOf(device));
    this.queue = new CommandQueue(
      device,
      this.pageBytes,
      options.aheadMs ?? (this.ownsDevice ? Infinity : HALF_A_FRAME_MS),
    );
    this.pool = new BufferPool(device, (block) => this.queue.retire(block));
    this.seed(options.seed ?? 0);
  }

  /** Aborts, with the cause, when the device is lost or the runtime destroyed. */
  get signal(): AbortSignal {
    return this.queue.closing.signal;
  }

  tensor<Data extends TensorData>(data: Data, shape: Shape = [data.length]): Tensor<DTypeOf<Data>> {
    return this.upload(data, shape, 'upload');
  }

  /** As `tensor`, for weights: an exactly sized buffer that no scope frees. */
  parameter<Data extends TensorData>(data: Data, shape: Shape = [data.length]): Tensor<DTypeOf<Data>> {
    return this.upload(data, shape, 'exact').keep();
  }

  full(shape: Shape, value: number, purpose?: Purpose): Tensor<'f32'> {
    const out = this.empty(shape, 'f32', purpose);
    this.launch(elementwiseKernel, { operation: 'identity', shape, inputs: [value] }, { out });
    return out;
  }

  zeros(shape: Shape): Tensor<'f32'> {
    return this.full(shape, 0);
  }

  /** A tensor with unspecified contents, for a kernel to write. */
  empty<Type extends DType = 'f32'>(shape: Shape, dtype = 'f32' as Type, purpose: Purpose = 'result'): Tensor<Type> {
    checkShape(shape);
    return this.view(this.allocate(4 * sizeOf(shape), purpose), shape, dtype);
  }

  /** Another tensor on the same memory. */
  view<Type extends DType>(memory: Memory, shape: Shape, dtype: Type): Tensor<Type> {
    return this.scopes.adopt(new Tensor(this, [...shape], dtype, memory));
  }

  /** Runs the synchronous `fn`, then frees the tensors that it made and did not return, also on an exception. */
  scope<Result>(fn: () => Result): Result {
    return this.scopes.run(fn);
  }

  /** Runs the synchronous `fn`, and adds the tensors that it makes to `made`, for the caller to free. */
  collect<Result>(made: Tensor[], fn: () => Result): Result {
    return this.scopes.collect(made, fn);
  }

  /** Queues a kernel on the tensors that its problem names. */
  launch<Problem>(kernel: Kernel<Problem>, problem: Problem, operands: Record<string, Tensor | undefined>): void {
    const call: KernelCall = { kernel, problem, variant: this.variantFor(kernel, problem) };
    const { launches, scratch = {} } = planKernel(kernel, problem, this.target, call.variant);
    this.onLaunch?.(call);
    const memories: Record<string, Memory> = {};
    for (const [name, tensor] of Object.entries(operands)) {
      if (tensor && tensor.runtime !== this)
        throw new Error(`${kernel.name}: its tensors belong to different runtimes`);
      if (tensor) memories[name] = tensor.memory;
    }
    try {
      for (const name in scratch) memories[name] = this.allocate(scratch[name], 'result');
      for (const launch of launches) {
        const bound = launch.bindings.map(({ operand }) => {
          if (!memories[operand]) throw new Error(`${kernel.name} needs the operand "${operand}"`);
          return memories[operand];
        });
        const work = { call, launch, cached: this.queue.programs.program(launch, bound) };
        this.recorder?.dispatched(work, bound);
        this.queue.dispatch(work, bound);
      }
    } finally {
      for (const name in scratch) if (memories[name]) this.release(memories[name]);
    }
  }

  /** A forced variant comes first, then the tuned one, then the selection table's. */
  variantFor<Problem>(kernel: Kernel<Problem>, problem: Problem): string {
    const tuned = kernel.choose && this.tuning?.variants[tuningKey(kernel, problem)];
    // A table from another release may name a variant that is gone.
    const wanted = this.variants[kernel.name] ?? (tuned && Object.hasOwn(kernel.variants, tuned) ? tuned : undefined);
    return chooseVariant(kernel, problem, this.target, wanted);
  }

  /** Uses a table that was measured on this adapter, or with no argument stops using one. */
  tune(table?: TuningTable): void {
    if (table !== undefined) {
      if (table?.version !== 1 || typeof table.variants !== 'object' || !table.variants) {
        throw new Error(`This is not a tuning table of version 1 (its version is ${JSON.stringify(table?.version)})`);
      }
      if (table.adapter !== this.adapter.name)
        throw new Error(`The tuning table is for "${table.adapter}", not for "${this.adapter.name}"`);
    }
    this.tuning = table;
  }

  /** Drops one reference to the memory; the last returns it to the pool. */
  release(memory: Memory): void {
    if (--memory.references > 0 || this.queue.closed) return;
    if (memory.whole) this.release(memory.whole);
    else for (const block of memory.blocks) this.pool.release(block);
  }

  /** Restarts dropout's random stream. */
  seed(seed: number): void {
    const mixed = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);
    this.randomState = mixed ^ (mixed >>> 13);
  }

  /** The seed of the next random mask. The shader scrambles it, so an odd step is enough. */
  nextSeed(): number {
    if (this.recorder)
      throw new Error('replay cannot record dropout or sampling: every run would draw the same numbers');
    this.randomState = (this.randomState + 0x9e3779b9) >>> 0;
    return this.randomState;
  }

  /** Waits for all queued work. Rejects if the device is lost, or if making any of `tensors` failed. */
  async sync(tensors: Iterable<Tensor> = []): Promise<void> {
    const memories = Array.from(tensors, ({ memory }) => memory);
    await this.scope(() => this.queue.read(this.empty([1]).memory, memories));
  }

  /**
   * Resolves once all queued work is submitted, so that whatever the app submits next comes after it.
   * Rejects, once, if a write to the app's buffer or texture is known to have failed.
   */
  async flush(): Promise<void> {
    await this.queue.flush();
  }

  /** Memory on a part of the app's buffer. */
  borrow(buffer: GPUBuffer, offset: number, bytes: number): Memory {
    return this.paged(bytes, (start, size) => this.pool.borrow(buffer, offset + start, size));
  }

  /** Gives the pool's idle buffers back to the device. */
  trim(): void {
    this.pool.trim(0);
  }

  stats(): RuntimeStats {
    const { dispatches, submits, programs, readback } = this.queue;
    const { liveBytes, allocatedBytes, created } = this.pool;
    const [bindGroups, pipelines] = [programs.bindGroupsCreated, programs.pipelinesCreated];
    return {
      liveBytes,
      allocatedBytes,
      dispatches,
      submits,
      buffers: created + readback.created,
      bindGroups,
      pipelines,
    };
  }

  destroy(): void {
    this.queue.close(new Error('The runtime has been destroyed'));
    this.pool.destroy();
    if (this.ownsDevice) this.device.destroy();
  }

  private allocate(bytes: number, purpose: Purpose): Memory {
    const memory = this.paged(bytes, (_, size) => this.pool.acquire(size, purpose));
    if (purpose === 'result') this.recorder?.allocated(memory);
    return memory;
  }

  private paged(bytes: number, page: (start: number, size: number) => Block): Memory {
    if (this.queue.closed) throw this.queue.closed;
    // A kernel needs bindings for its other operands too, and indexes with 32 bits.
    const limit = Math.min(this.pageBytes * (this.device.limits.maxStorageBuffersPerShaderStage - 2), 2 ** 33);
    if (bytes > limit) throw new RangeError(`A tensor of ${bytes} bytes is over this device's limit of ${limit}`);
    const blocks = [];
    for (let start = 0; start === 0 || start < bytes; start += this.pageBytes) {
      blocks.push(page(start, Math.min(bytes - start, this.pageBytes)));
    }
    return { bytes, blocks, offset: 0, references: 0 };
  }

  private upload<Data extends TensorData>(data: Data, shape: Shape, purpose: Purpose): Tensor<DTypeOf<Data>> {
    const values = Array.isArray(data) ? Float32Array.from(data) : (data as Float32Array | Int32Array);
    // The tag, unlike instanceof, also knows arrays from another realm, such as a frame.
    const kind: string = values?.[Symbol.toStringTag];
    if (
      (kind !== 'Float32Array' && kind !== 'Int32Array') ||
      (Array.isArray(data) && data.some((x) => typeof x !== 'number'))
    ) {
      throw new TypeError('A tensor is made from a Float32Array, an Int32Array or a flat array of numbers');
    }
    checkShape(shape);
    if (values.length !== sizeOf(shape))
      throw new RangeError(`${values.length} values do not fill the shape [${shape.join(', ')}]`);
    const tensor = this.empty(shape, kind === 'Int32Array' ? 'i32' : 'f32', purpose);
    if (tensor.dtype === 'i32') tensor.memory.integers = Int32Array.from(values);
    this.queue.write(tensor.memory, 0, new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    return tensor as Tensor<DTypeOf<Data>>;
  }
}

export function checkShape(shape: Shape): void {
  if (!Array.isArray(shape) || shape.length > MAX_RANK || !shape.every((size) => Number.isInteger(size) && size >= 0)) {
    throw new RangeError(`A shape is at most ${MAX_RANK} whole numbers, none negative; got ${JSON.stringify(shape)}`);
  }
}

export async function createRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  const { pageBytes, aheadMs = 1 } = options;
  if (!(aheadMs > 0)) throw new RangeError(`aheadMs must be above 0; got ${aheadMs}`);
  if (pageBytes !== undefined && !(pageBytes >= 256 && Number.isInteger(Math.log2(pageBytes)))) {
    throw new RangeError(`pageBytes must be a power of two, at least 256; got ${pageBytes}`);
  }
  const runtime = new Runtime(
    options.device ?? (await requestDevice(options.limits ?? 'adapter', options.experimental)),
    options,
  );
  try {
    runtime.tune(options.tuning);
  } catch (error) {
    runtime.destroy();
    throw error;
  }
  return runtime;
}
