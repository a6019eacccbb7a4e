import { type Shape, sizeOf } from '@deixis/kernels';

/** The limit that the format's own library sets. */
export const MAX_HEADER_BYTES = 100_000_000;

/** 8-bit weights: the metadata key that holds the format's version, and the suffix of a matrix's row scales. */
export const Q8 = { key: 'deixis.q8', version: '1', scale: '.q8_scale' };

export interface Entry {
  name: string;
  dtype: string;
  shape: Shape;
  /** In bytes, from the end of the header. */
  start: number;
  end: number;
}

export interface Header {
  /** In the order of their data. */
  entries: Entry[];
  metadata: Record<string, string>;
}

export function corrupt(reason: string): Error {
  return new Error(`The safetensors file is corrupt: ${reason}`);
}

/** The first number in a dtype's name is its width. */
export function bytesPerElement(dtype: string): number {
  return Number(/\d+/.exec(dtype)?.[0] ?? 8) / 8;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function areCounts(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((count) => Number.isSafeInteger(count) && count >= 0);
}

function parseEntry([name, value]: [string, unknown]): Entry {
  const { dtype, shape, data_offsets: offsets } = isRecord(value) ? value : ({} as Record<string, unknown>);
  if (typeof dtype !== 'string' || !areCounts(shape) || !areCounts(offsets) || offsets.length !== 2) {
    throw corrupt(`"${name}" lacks a valid dtype, shape or data_offsets`);
  }
  const [start, end] = offsets;
  if (end - start !== sizeOf(shape) * bytesPerElement(dtype)) {
    throw corrupt(`"${name}" has ${end - start} bytes, which is not ${dtype} [${shape.join(', ')}]`);
  }
  return { name, dtype, shape, start, end };
}

export function parseHeader(bytes: Uint8Array): Header {
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw corrupt('its header is not JSON');
  }
  if (!isRecord(json)) throw corrupt('its header is not a JSON object');
  const { __metadata__: metadata, ...tensors } = json;
  const entries = Object.entries(tensors)
    .map(parseEntry)
    .sort((a, b) => a.start - b.start || a.end - b.end);
  const misplaced = entries.find(({ start }, i) => start !== (entries[i - 1]?.end ?? 0));
  if (misplaced) throw corrupt(`the data of "${misplaced.name}" overlaps another tensor's or leaves a gap`);
  return { entries, metadata: isRecord(metadata) ? (metadata as Record<string, string>) : {} };
}

/** The length prefix and the JSON, padded with spaces so that the data is aligned to 8 bytes. */
export function formatHeader({ entries, metadata }: Header): Uint8Array {
  const tensors = entries.map(({ name, dtype, shape, start, end }) => [
    name,
    { dtype, shape, data_offsets: [start, end] },
  ]);
  const json = new TextEncoder().encode(JSON.stringify(Object.fromEntries([['__metadata__', metadata], ...tensors])));
  const length = Math.ceil(json.length / 8) * 8;
  const bytes = new Uint8Array(8 + length).fill(0x20);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(length), true);
  bytes.set(json, 8);
  return bytes;
}
