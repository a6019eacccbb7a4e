import { type Runtime, readSafetensors, readShardedSafetensors, type Tensor, type WeightFormat } from '@deixis/runtime';
import { type ModelFiles, openStream, type ReadOptions, readError, readFile, readJson } from '../sources/files.js';

const SINGLE = 'model.safetensors';
const INDEX = `${SINGLE}.index.json`;
const SMALLEST_PACKED = 2 ** 14;

export interface WeightOptions {
  /** How matrices are kept on the GPU. `f16` halves their memory and `q8` quarters it; neither can be trained or saved. */
  weights?: WeightFormat;
}

export interface CheckpointOptions extends ReadOptions, WeightOptions {
  /** Which tensors to load; it sees every name in the checkpoint. */
  select?: (name: string) => boolean;
}

/** Checkpoints converted from TensorFlow call a norm's weight and bias gamma and beta. */
function respell(name: string): string {
  return name.replace(/(?<=LayerNorm\.)gamma$/, 'weight').replace(/(?<=LayerNorm\.)beta$/, 'bias');
}

async function readTensors(runtime: Runtime, files: ModelFiles, options: CheckpointOptions): Promise<Map<string, Tensor>> {
  const { weights = 'f32' } = options;
  if (!['f32', 'f16', 'q8'].includes(weights)) throw new Error(`weights must be f32, f16 or q8, not ${JSON.stringify(weights)}.`);
  // Small matrices, such as a classifier's, would lose accuracy and save nothing.
  const pack = (_: string, { size }: Tensor): 'f16' | 'q8' | undefined => (weights === 'f32' || size < SMALLEST_PACKED ? undefined : weights);
  const reading = { ...options, pack };
  const single = await readFile(files, SINGLE, options, (stream) => readSafetensors(runtime, stream, reading));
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
    return (await readShardedSafetensors(runtime, index, open, reading)).tensors;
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
