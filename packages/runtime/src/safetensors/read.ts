import type { Runtime } from '../runtime.js';
import type { Tensor } from '../tensor.js';
import { ByteReader, type ByteSource } from './byte-reader.js';
import { corrupt, type Header, MAX_HEADER_BYTES, parseHeader, Q8 } from './header.js';
import { disposeAll, Loader, type ReadOptions } from './loader.js';

export type { StackSlot } from './loader.js';
export type { ReadOptions };

export interface Safetensors {
  tensors: Map<string, Tensor>;
  metadata: Record<string, string>;
}

async function readHeader(reader: ByteReader): Promise<Header> {
  const prefix = await reader.take(8, 'its header');
  const length = Number(new DataView(prefix.buffer).getBigUint64(0, true));
  if (length > MAX_HEADER_BYTES) {
    const lfs = new TextDecoder().decode(prefix) === 'version ';
    throw new Error(
      `This is not a safetensors file: ${lfs ? 'it is a Git LFS pointer' : 'its header would be over 100 MB'}`,
    );
  }
  return parseHeader(await reader.take(length, 'its header'));
}

/** Reads `source` once, a piece at a time, into parameters. If it fails, it frees them. */
export async function readSafetensors(
  runtime: Runtime,
  source: ByteSource,
  { select, signal, ...layout }: ReadOptions = {},
): Promise<Safetensors> {
  const reader = new ByteReader(source, 'The safetensors file', signal);
  const loader = new Loader(runtime, layout);
  try {
    const { entries, metadata } = await readHeader(reader);
    const version = metadata[Q8.key];
    if (version !== undefined && version !== Q8.version) {
      throw new Error(
        `The file's 8-bit weights have format version ${version}; this Deixis reads version ${Q8.version}`,
      );
    }
    const names = new Set(entries.map(({ name }) => name));
    const quantized = new Set(
      entries.filter(({ name, dtype }) => version && dtype === 'I8' && names.has(name + Q8.scale)),
    );
    const owners = new Map([...quantized].map(({ name }) => [name + Q8.scale, name]));

    for (const entry of entries) {
      if (select?.(owners.get(entry.name) ?? entry.name) ?? true)
        await loader.load(entry, reader, quantized.has(entry));
      else await reader.read(entry.end - entry.start, `"${entry.name}"`);
    }
    if (!(await reader.atEnd())) throw corrupt('there is data after its last tensor');
    for (const entry of [...quantized].filter(({ name }) => loader.tensors.has(name))) {
      loader.expand(entry);
      await loader.finish(entry);
    }
    await runtime.sync(loader.tensors.values());
    return { tensors: loader.tensors, metadata };
  } catch (error) {
    disposeAll(loader.tensors);
    throw error;
  } finally {
    await reader.close();
  }
}

/** The contents of `model.safetensors.index.json`. */
export interface ShardIndex {
  weight_map: Record<string, string>;
}

export interface ShardOptions extends ReadOptions {
  /** Reads one shard, if they are not safetensors. */
  read?: typeof readSafetensors;
}

/** Opens only the shards that hold a selected tensor, one after another. */
export async function readShardedSafetensors(
  runtime: Runtime,
  index: ShardIndex,
  open: (file: string) => ByteSource | Promise<ByteSource>,
  { select, read = readSafetensors, ...rest }: ShardOptions = {},
): Promise<Safetensors> {
  if (typeof index?.weight_map !== 'object' || !index.weight_map) throw new Error('The shard index has no weight_map');
  const fileOf = new Map(Object.entries(index.weight_map).filter(([name]) => select?.(name) ?? true));
  const whole: Safetensors = { tensors: new Map(), metadata: {} };
  try {
    for (const file of new Set(fileOf.values())) {
      const shard = await read(runtime, await open(file), {
        select: (name) => fileOf.get(name) === file,
        ...rest,
      });
      for (const [name, tensor] of shard.tensors) whole.tensors.set(name, tensor);
      Object.assign(whole.metadata, shard.metadata);
    }
    for (const [name, file] of fileOf) {
      const listed = whole.metadata[Q8.key] && name.endsWith(Q8.scale) ? name.slice(0, -Q8.scale.length) : name;
      if (!whole.tensors.has(listed)) throw new Error(`The index puts "${name}" in ${file}, which does not hold it`);
    }
    return whole;
  } catch (error) {
    disposeAll(whole.tensors);
    throw error;
  }
}
