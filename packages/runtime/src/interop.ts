/** An app's own buffers and textures, in and out, with no trip through the CPU. */
import { BufferUsage, copyKernel, readTextureKernel, type Shape, sizeOf, writeTextureKernel } from '@deixis/kernels';
import { checkType, sameShape, show } from './ops/checks.js';
import { checkShape, type Runtime } from './runtime.js';
import { checkUnpacked, type Tensor } from './tensor.js';

/** `GPUTextureUsage`, which is not a global in Node. */
const TextureUsage = { TEXTURE_BINDING: 4, STORAGE_BINDING: 8 } as const;

export interface WrapOptions<Type> {
  dtype?: Type;
  /** In bytes. */
  offset?: number;
}

/** A tensor on the app's buffer. Disposing it leaves the buffer alone. */
export function wrapBuffer<Type extends 'f32' | 'i32' = 'f32'>(
  rt: Runtime,
  buffer: GPUBuffer,
  shape: Shape,
  { dtype = 'f32' as Type, offset = 0 }: WrapOptions<Type> = {},
): Tensor<Type> {
  checkShape(shape);
  const bytes = 4 * sizeOf(shape);
  const alignment = rt.device.limits.minStorageBufferOffsetAlignment;
  if (dtype !== 'f32' && dtype !== 'i32') throw new TypeError(`wrapBuffer: dtype is f32 or i32; got ${dtype}`);
  if (!(buffer?.usage & BufferUsage.STORAGE)) throw new TypeError('wrapBuffer needs a GPUBuffer with STORAGE usage');
  if (!(offset >= 0 && offset % alignment === 0))
    throw new RangeError(`wrapBuffer: the offset must be a multiple of ${alignment} bytes; got ${offset}`);
  if (offset + bytes > buffer.size)
    throw new RangeError(
      `wrapBuffer: ${show(shape)} at offset ${offset} does not fit the buffer's ${buffer.size} bytes`,
    );
  return bytes === 0 ? rt.empty(shape, dtype) : rt.view(rt.borrow(buffer, offset, bytes), shape, dtype);
}

/** Where the tensor's values lie, for the app's own bind group or copy. It is valid until the tensor is freed. */
export function bindingOf(tensor: Tensor): Required<GPUBufferBinding> {
  checkUnpacked('bindingOf', tensor);
  const { blocks, offset, bytes } = tensor.memory;
  if (blocks.length > 1)
    throw new RangeError(`bindingOf: ${show(tensor.shape)} is larger than one binding; narrow it, or use copyInto`);
  // The app may write there, so our copy of the integers can no longer be trusted.
  tensor.memory.integers = undefined;
  return { buffer: blocks[0].buffer, offset: blocks[0].start + offset, size: bytes };
}

/** Overwrites `target`, usually a wrapped buffer. No gradient passes. */
export function copyInto(target: Tensor, source: Tensor): void {
  checkUnpacked('copyInto', target);
  checkType('copyInto', target.dtype, source);
  if (!sameShape(target.shape, source.shape))
    throw new RangeError(`copyInto: ${show(source.shape)} is not the target's shape, ${show(target.shape)}`);
  if (target.memory.blocks[0].buffer === source.memory.blocks[0].buffer)
    throw new Error('copyInto: WebGPU cannot read and write one buffer in a dispatch');
  target.memory.integers = undefined;
  target.runtime.queue.forgetFailure(target.memory);
  target.runtime.launch(copyKernel, { shape: [target.size] }, { x: source, out: target });
}

function checkTexture(operation: string, texture: GPUTexture, usage: keyof typeof TextureUsage): void {
  if (!(texture?.usage & TextureUsage[usage]))
    throw new TypeError(`${operation} needs a GPUTexture with ${usage} usage`);
  const { dimension, depthOrArrayLayers, sampleCount, format } = texture;
  if (dimension !== '2d' || depthOrArrayLayers !== 1 || sampleCount !== 1)
    throw new TypeError(`${operation} needs a 2d texture with one layer and one sample`);
  if (/[us]int|stencil/.test(format)) throw new TypeError(`${operation} cannot take the format ${format}`);
}

/** A texture's values as they are stored: `f32` [height, width, 4], or with `packed` `i32` [height, width] of RGBA bytes. */
export function fromTexture(rt: Runtime, texture: GPUTexture, { packed = false }: { packed?: boolean } = {}): Tensor {
  checkTexture('fromTexture', texture, 'TEXTURE_BINDING');
  const { height, width } = texture;
  const out = packed ? rt.empty([height, width], 'i32') : rt.empty([height, width, 4]);
  rt.launch(readTextureKernel, { texture, packed }, { out });
  return out;
}

/** Fills a storage texture from [height, width], or [height, width, channels] with 1 to 4 channels. */
export function toTexture(x: Tensor, texture: GPUTexture): void {
  checkType('toTexture', 'f32', x);
  checkTexture('toTexture', texture, 'STORAGE_BINDING');
  const [height, width, channels = 1, extra] = x.shape;
  if (height !== texture.height || width !== texture.width || channels < 1 || channels > 4 || extra !== undefined) {
    const wanted = `[${texture.height}, ${texture.width}, 1 to 4]`;
    throw new RangeError(`toTexture: this texture takes ${wanted}; got ${show(x.shape)}`);
  }
  x.runtime.launch(writeTextureKernel, { texture, channels }, { x });
}
