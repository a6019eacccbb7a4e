import { type Runtime, readSafetensors, readShardedSafetensors, type Tensor } from '@deixis/runtime';
import { type ModelFiles, openStream, type ReadOptions, readError, readFile, readJson } from '../sources/files.js';

const SINGLE = 'model.safetensors';
const INDEX = `${SINGLE}.index.json`;

export interface CheckpointOptions extends ReadOptions {
  /** Which tensors to load; it sees every name in the checkpoint. */
  select?: (name: string) => boolean;
}

/** Checkpoints converted from TensorFlow call a norm's weight and bias gamma and beta. */
function respell(name: string): string {
  return name.replace(/(?<=LayerNorm\.)gamma$/, 'weight').replace(/(?<=LayerNorm\.)beta$/, 'bias');
}

async function readTensors(runtime: Runtime, files: ModelFiles, options: CheckpointOptions): Promise<Map<string, Tensor>> {
  const single = await readFile(files, SINGLE, options, (stream) => readSafetensors(runtime, stream, options));
  if (single) return single.tensors;
  const index = await readJson<{ weight_map: Record<string, string> }>(files, INDEX, options);
  if (!index) throw new Error(`${files.name} has no ${SINGLE}. Weights in other formats must be saved as safetensors first.`);

  let current = INDEX;
  const open = async (shard: string): Promise<ReadableStream<Uint8Array>> => {
    current = shard;
    const stream = await openStream(files, shard, options);
    if (!stream) throw new Error(`${INDEX} names it, but there is no such file`);
    return stream;
  };
  try {
    return (await readShardedSafetensors(runtime, index, open, options)).tensors;
  } catch (error) {
    throw readError(files, current, error, options);
  }
}

/** Streams a model's safetensors, single or sharded, to the GPU. On failure nothing stays allocated. */
export async function readCheckpoint(runtime: Runtime, files: ModelFiles, options: CheckpointOptions = {}): Promise<Map<string, Tensor>> {
  const select = (name: string): boolean => options.select?.(respell(name)) ?? true;
  const tensors = new Map<string, Tensor>();
  for (const [name, tensor] of await readTensors(runtime, files, { ...options, select })) {
    tensors.get(respell(name))?.dispose();
    tensors.set(respell(name), tensor);
  }
  return tensors;
}
