import { type Runtime, readSafetensors, type Tensor } from '@deixis/runtime';
import { type ModelFiles, type ReadOptions, readFile, readJson } from '../sources/files.js';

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

/** Streams a model's safetensors, single or sharded, to the GPU. On failure nothing stays allocated. */
export async function readCheckpoint(runtime: Runtime, files: ModelFiles, options: CheckpointOptions = {}): Promise<Map<string, Tensor>> {
  const tensors = new Map<string, Tensor>();
  const select = (name: string): boolean => options.select?.(respell(name)) ?? true;
  const read = (path: string): Promise<boolean | undefined> =>
    readFile(files, path, options, async (stream) => {
      for (const [name, tensor] of (await readSafetensors(runtime, stream, { select, signal: options.signal })).tensors) {
        tensors.get(respell(name))?.dispose();
        tensors.set(respell(name), tensor);
      }
      return true;
    });

  try {
    if (await read(SINGLE)) return tensors;
    const index = await readJson<{ weight_map?: Record<string, string> }>(files, INDEX, options);
    if (!index) throw new Error(`${files.name} has no ${SINGLE}. Weights in other formats must be saved as safetensors first.`);
    if (!index.weight_map) throw new Error(`${INDEX} of ${files.name} has no weight_map.`);
    const wanted = Object.entries(index.weight_map).filter(([name]) => select(name));
    for (const shard of new Set(wanted.map(([, file]) => file))) {
      if (!(await read(shard))) throw new Error(`${files.name} has no ${shard}, which ${INDEX} names.`);
    }
    return tensors;
  } catch (error) {
    for (const tensor of tensors.values()) tensor.dispose();
    throw error;
  }
}
