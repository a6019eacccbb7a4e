import { sizeOf } from '@deixis/kernels';
import type { Tensor } from '../tensor.js';
import { bytesPerElement, type Entry, formatHeader, Q8 } from './header.js';

export interface WriteOptions {
  metadata?: Record<string, string>;
  /** Which `f32` matrices and filters to store in 8 bits; it is asked about no other tensor. */
  quantize?(name: string, tensor: Tensor): boolean;
}

interface Stored extends Pick<Entry, 'name' | 'dtype' | 'shape'> {
  data: ArrayBufferView;
}

/** Symmetric, with one scale for each row. */
function quantizeRows(name: string, values: ArrayLike<number>, shape: readonly number[]): Stored[] {
  const [rows, columns] = [shape[0], sizeOf(shape.slice(1))];
  const integers = new Int8Array(values.length);
  const scales = new Float32Array(rows);
  for (let row = 0; row < rows; row++) {
    const [start, end] = [row * columns, (row + 1) * columns];
    let largest = 0;
    for (let i = start; i < end; i++) largest = Math.max(largest, Math.abs(values[i]));
    if (!Number.isFinite(largest)) throw new RangeError(`Cannot store "${name}" in 8 bits: row ${row} is not finite`);
    scales[row] = largest / 127;
    for (let i = start; i < end && largest > 0; i++) integers[i] = Math.round((values[i] / largest) * 127);
  }
  return [
    { name, dtype: 'I8', shape, data: integers },
    { name: name + Q8.scale, dtype: 'F32', shape: [rows], data: scales },
  ];
}

async function store(name: string, tensor: Tensor, { quantize }: WriteOptions): Promise<Stored[]> {
  const { shape, dtype } = tensor;
  const quantized = dtype === 'f32' && shape.length >= 2 && quantize?.(name, tensor);
  const data = await tensor.read();
  return quantized ? quantizeRows(name, data, shape) : [{ name, dtype: dtype.toUpperCase(), shape, data }];
}

/** The bytes of a safetensors file that holds the tensors as they are at the time of the call. */
export async function writeSafetensors(
  tensors: ReadonlyMap<string, Tensor>,
  options: WriteOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  const stored = (await Promise.all([...tensors].map(([name, tensor]) => store(name, tensor, options)))).flat();
  // Widest first keeps every tensor aligned, as the format allows no gaps.
  stored.sort((a, b) => bytesPerElement(b.dtype) - bytesPerElement(a.dtype));
  let end = 0;
  const entries = stored.map(({ name, dtype, shape }): Entry => {
    const start = end;
    end += sizeOf(shape) * bytesPerElement(dtype);
    return { name, dtype, shape, start, end };
  });
  // transformers refuses a file whose metadata names no format.
  const metadata: Record<string, string> = { format: 'pt', ...options.metadata };
  if (stored.some(({ dtype }) => dtype === 'I8')) metadata[Q8.key] = Q8.version;

  const header = formatHeader({ entries, metadata });
  const file = new Uint8Array(header.length + end);
  file.set(header);
  for (const [i, { data }] of stored.entries()) file.set(new Uint8Array(data.buffer), header.length + entries[i].start);
  return file;
}
