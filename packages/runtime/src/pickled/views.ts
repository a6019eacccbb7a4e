import { sizeOf } from '@deixis/kernels';
import { areCounts, bytesPerElement } from '../safetensors/header.js';
import { Call, corrupt, Global, Persistent, textOf } from './pickle.js';

/** A run of elements that PyTorch keeps after the pickle, and that several tensors may share. */
export interface Storage {
  key: string;
  /** As safetensors names it. */
  dtype: string;
  bytes: number;
}

/** Where a tensor's or an array's values lie. `offset` and `strides` count elements. */
export interface View {
  name: string;
  dtype: string;
  shape: number[];
  strides: number[];
  offset: number;
  /** A storage's key, or a NumPy array's own bytes. */
  data: string | Uint8Array;
}

const STORAGE_TYPES = new Map(
  Object.entries({
    Float: 'F32',
    Double: 'F64',
    Half: 'F16',
    BFloat16: 'BF16',
    Long: 'I64',
    Int: 'I32',
    Short: 'I16',
    Char: 'I8',
    Byte: 'U8',
    Bool: 'BOOL',
    Untyped: 'U8',
    ComplexFloat: 'C64',
    ComplexDouble: 'C128',
    QInt8: 'Q8',
    QUInt8: 'Q8',
    QInt32: 'Q32',
  }),
);
/** `expand` makes a tensor larger than its storage; this many elements more are allowed. */
const MAX_REPEATED = 2 ** 24;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** `undefined` for the other thing that old files refer to, a class's source code. */
export function storageOf({ id }: Persistent): Storage | undefined {
  const [kind, type, key, , length, part] = listOf(id);
  if (textOf(kind) === 'module') return undefined;
  const dtype = STORAGE_TYPES.get(/(\w+)Storage$/.exec(type instanceof Global ? type.name : '')?.[1] ?? '');
  if (textOf(kind) !== 'storage' || !dtype || !areCounts([length]))
    throw corrupt('it refers to an unknown kind of storage');
  if (part)
    throw new Error('The checkpoint has storage views, from before PyTorch 0.4.1; save it again with a later one');
  return { key: textOf(key), dtype, bytes: (length as number) * bytesPerElement(dtype) };
}

function denseStrides(shape: number[]): number[] {
  return shape.map((_, dim) => sizeOf(shape.slice(dim + 1)));
}

/** The bytes of its storage from a view's first element to just past its last. */
export function spanOf({ dtype, shape, strides, offset }: View): [number, number] {
  if (sizeOf(shape) === 0) return [0, 0];
  const last = shape.reduce((at, size, dim) => at + (size - 1) * strides[dim], offset);
  return [offset * bytesPerElement(dtype), (last + 1) * bytesPerElement(dtype)];
}

function checked(view: View, available: number): View {
  const [start, end] = spanOf(view);
  if (!(end <= available)) throw corrupt(`"${view.name}" reaches past the end of its data`);
  if (sizeOf(view.shape) > (end - start) / bytesPerElement(view.dtype) + MAX_REPEATED) {
    throw new RangeError(`"${view.name}" repeats its values over 16 million times; save it after .contiguous()`);
  }
  return view;
}

const isShape = (value: unknown): value is number[] => areCounts(value) && value.length <= 64;

function tensorView(name: string, [id, offset, shape, strides, , , type]: unknown[]): View {
  const storage = id instanceof Persistent && storageOf(id);
  if (!storage || !areCounts([offset]) || !isShape(shape) || !isShape(strides) || shape.length !== strides.length) {
    throw corrupt(`"${name}" lacks a valid storage, shape or strides`);
  }
  // Only the newer types, such as float8, are named apart from their storage.
  if (type instanceof Global) throw new Error(`"${name}" is stored as ${type.name}, which is not supported`);
  return checked(
    { name, dtype: storage.dtype, shape, strides, offset: offset as number, data: storage.key },
    storage.bytes,
  );
}

/** Protocol 2 has no bytes, so Python 3 writes them as Latin-1 text. */
function bytesOf(value: unknown): Uint8Array | undefined {
  if (!(value instanceof Call)) return value instanceof Uint8Array ? value : undefined;
  const text = textOf(value.args[0]);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

function arrayView(name: string, shape: unknown, type: unknown, columnMajor: unknown, contents: unknown): View {
  if (!isShape(shape) || !(type instanceof Call)) throw corrupt(`"${name}" lacks a valid shape or type`);
  const code = textOf(listOf(type.state)[1]) + textOf(type.args[0]);
  const [, kind, width] = /^[<|]([fiub])([1248])$/.exec(code) ?? [];
  const data = bytesOf(contents);
  if (!kind || !data) throw new Error(`"${name}" is stored as NumPy's "${code.slice(0, 20)}", which is not supported`);
  const dtype = kind === 'b' ? 'BOOL' : kind.toUpperCase() + Number(width) * 8;
  const strides = columnMajor ? denseStrides(shape.toReversed()).reverse() : denseStrides(shape);
  return checked({ name, dtype, shape, strides, offset: 0, data }, data.length);
}

/** Recognises a tensor, a parameter or a NumPy array. Its details are checked only if it is wanted. */
export function viewReader(value: unknown): ((name: string) => View) | undefined {
  const isParameter = value instanceof Call && value.name.startsWith('torch._utils._rebuild_parameter');
  const made = isParameter ? value.args[0] : value;
  if (!(made instanceof Call)) return undefined;
  const { args } = made;
  if (/^torch\._utils\._rebuild_tensor(_v[23])?$/.test(made.name)) return (name) => tensorView(name, args);
  // A tensor with attributes of its own.
  if (made.name === 'torch._tensor._rebuild_from_type_v2') return (name) => tensorView(name, listOf(args[2]));
  if (/^numpy\._?core\.numeric\._frombuffer$/.test(made.name)) {
    return (name) => arrayView(name, args[2], args[1], textOf(args[3]) === 'F', args[0]);
  }
  if (!/^numpy\._?core\.multiarray\._reconstruct$/.test(made.name)) return undefined;
  const [, shape, type, columnMajor, contents] = listOf(made.state);
  return (name) => arrayView(name, shape, type, columnMajor, contents);
}

/** A view's values in row-major order, from bytes that start at its first element. */
export function denseBytes({ dtype, shape, strides }: View, bytes: Uint8Array): Uint8Array {
  const width = bytesPerElement(dtype);
  const dense = denseStrides(shape);
  const length = sizeOf(shape) * width;
  if (length === 0 || shape.every((size, dim) => size === 1 || strides[dim] === dense[dim]))
    return bytes.subarray(0, length);
  const out = new Uint8Array(length);
  let written = 0;
  const copy = (dim: number, start: number): void => {
    for (let index = 0, at = start; index < shape[dim]; index++, at += strides[dim] * width) {
      if (dim < shape.length - 1) copy(dim + 1, at);
      else for (let byte = 0; byte < width; byte++) out[written++] = bytes[at + byte];
    }
  };
  copy(0, 0);
  return out;
}
