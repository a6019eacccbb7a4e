import { BufferUsage, type Shape, sizeOf } from '@deixis/kernels';
import type { Memory } from './gpu/memory.js';
import type { Runtime } from './runtime.js';

/** `f16` and `q8` are for the matrices that `packWeight` makes. */
export type DType = 'f32' | 'i32' | 'f16' | 'q8';
export type ArrayOf<Type extends DType> = Type extends 'i32' ? Int32Array<ArrayBuffer> : Float32Array<ArrayBuffer>;

/** Frees tensors that belong to no scope and were dropped without `dispose`. */
const forgotten = /* @__PURE__ */ new FinalizationRegistry<[Runtime, Memory]>(([runtime, memory]) =>
  runtime.release(memory),
);

/** A dense, row-major array on the GPU. Make one with `Runtime.tensor` or an operation. */
export class Tensor<Type extends DType = DType> {
  readonly size: number;
  /** Who frees it. */
  owner: 'scope' | 'caller' | 'nobody' = 'scope';
  /** The owner counts as one; a tape adds one for each step that needs the values again. */
  private holds = 1;

  constructor(
    readonly runtime: Runtime,
    readonly shape: Shape,
    readonly dtype: Type,
    private backing: Memory,
  ) {
    this.size = sizeOf(shape);
    backing.references++;
  }

  get memory(): Memory {
    if (this.holds > 0) return this.backing;
    throw new Error(`A tensor of shape [${this.shape.join(', ')}] was used after it was disposed or its scope ended`);
  }

  /** The values as they are at this point of the program. The tensor may be freed before they arrive. */
  async read(): Promise<ArrayOf<Type>> {
    checkUnpacked('read', this);
    if (!(this.memory.blocks[0].buffer.usage & BufferUsage.COPY_SRC))
      throw new TypeError('A wrapped buffer needs COPY_SRC usage to be read; or read its clone');
    const bytes = await this.runtime.queue.read(this.memory);
    return (this.dtype === 'i32' ? new Int32Array(bytes) : new Float32Array(bytes)) as ArrayOf<Type>;
  }

  /** Takes the tensor out of its scope, to be disposed by hand. */
  keep(): this {
    const { memory } = this;
    if (this.owner === 'caller') return this;
    if (this.owner === 'nobody') this.holds++;
    this.owner = 'caller';
    forgotten.register(this, [this.runtime, memory], this);
    return this;
  }

  dispose(): void {
    if (this.owner === 'nobody') return;
    if (this.owner === 'caller') forgotten.unregister(this);
    this.owner = 'nobody';
    this.unhold();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** Takes other memory that holds the same values. */
  moveTo(memory: Memory): void {
    this.runtime.release(this.memory);
    this.backing = memory;
    memory.references++;
    if (forgotten.unregister(this)) forgotten.register(this, [this.runtime, memory], this);
  }

  /** Keeps the values until `unhold`, whatever the owner does. */
  hold(): void {
    this.holds++;
  }

  unhold(): void {
    if (--this.holds === 0) this.runtime.release(this.backing);
  }
}

export function checkUnpacked(operation: string, { dtype }: Tensor): void {
  if (dtype === 'f16' || dtype === 'q8')
    throw new TypeError(`${operation} cannot take a weight that is packed as ${dtype}`);
}
