import {
  type Runtime,
  readPickled,
  readSafetensors,
  readShardedSafetensors,
  type Safetensors,
  type ShardIndex,
  type ShardOptions,
  type Tensor,
  type WeightFormat,
} from '@deixis/runtime';
import {
  alsoUntil,
  checkpointName,
  type ModelFiles,
  openStream,
  type ReadOptions,
  readError,
  readFile,
  readJson,
} from '../sources/files.js';

/** What a folder's weights may be called, best first. */
const USUAL_NAMES = [
  'model.safetensors',
  'model.safetensors.index.json',
  'pytorch_model.bin',
  'pytorch_model.bin.index.json',
  'model_final.pth',
  'model_final.pkl',
  'model.pth',
  'model.ckpt',
  'model.pkl',
];
const SMALLEST_PACKED = 2 ** 14;

export interface WeightOptions {
  /** How matrices are kept on the GPU. `f16` halves their memory and `q8` quarters it; neither can be trained or saved. */
  weights?: WeightFormat;
  /** The key that holds the weights in a PyTorch training checkpoint; by default `model_ema`, `model` or `state_dict`. */
  section?: string;
}

export interface CheckpointOptions extends ReadOptions, WeightOptions {
  /** Which tensors to load; it sees every name in the checkpoint. */
  select?: (name: string) => boolean;
  stack?: ShardOptions['stack'];
}

/** Checkpoints converted from TensorFlow call a norm's weight and bias gamma and beta. */
function respell(name: string): string {
  return name.replace(/(?<=LayerNorm\.)gamma$/, 'weight').replace(/(?<=LayerNorm\.)beta$/, 'bias');
}

type Reader = typeof readSafetensors;

async function readShards(
  runtime: Runtime,
  files: ModelFiles,
  path: string,
  options: ReadOptions & ShardOptions,
): Promise<Safetensors | undefined> {
  const index = await readJson<ShardIndex>(files, path, options);
  if (!index) return undefined;
  let current = path;
  const open = async (shard: string): Promise<ReadableStream<Uint8Array>> => {
    current = shard;
    const stream = await openStream(files, shard, options);
    if (!stream) throw new Error(`${path} names it, but there is no such file`);
    return stream;
  };
  try {
    return await readShardedSafetensors(runtime, index, open, options);
  } catch (error) {
    throw readError(files, current, error, options);
  }
}

async function readTensors(
  runtime: Runtime,
  files: ModelFiles,
  options: CheckpointOptions,
): Promise<Map<string, Tensor>> {
  const { weights = 'f32' } = options;
  if (!['f32', 'f16', 'q8'].includes(weights))
    throw new Error(`weights must be f32, f16 or q8, not ${JSON.stringify(weights)}.`);
  // Small matrices, such as a classifier's, would lose accuracy and save nothing.
  const pack = (_: string, { size }: Tensor): 'f16' | 'q8' | undefined =>
    weights === 'f32' || size < SMALLEST_PACKED ? undefined : weights;
  const reading = { ...options, pack, stack: weights === 'f32' ? options.stack : undefined };
  const named = checkpointName(files.name);
  for (const path of named ? [named, ...USUAL_NAMES] : USUAL_NAMES) {
    const read: Reader = (into, source, shardOptions) =>
      (/\.safetensors(\.index\.json)?$/i.test(path) ? readSafetensors : readPickled)(into, source, {
        ...reading,
        ...shardOptions,
      });
    const found = path.endsWith('.json')
      ? await readShards(runtime, files, path, { ...reading, read })
      : await readFile(files, path, options, (stream) => read(runtime, stream));
    if (found) return found.tensors;
  }
  if (named) throw new Error(`There is no file ${files.name}.`);
  throw new Error(
    `${files.name} has no model.safetensors or pytorch_model.bin. If its weights have another name, give that file's path.`,
  );
}

/** Streams a model's weights, safetensors or pickled, single or sharded, to the GPU. On failure nothing stays allocated. */
export async function readCheckpoint(
  runtime: Runtime,
  files: ModelFiles,
  options: CheckpointOptions = {},
): Promise<Map<string, Tensor>> {
  const select = (name: string): boolean => options.select?.(respell(name)) ?? true;
  const tensors = new Map<string, Tensor>();
  for (const [name, tensor] of await readTensors(runtime, files, alsoUntil({ ...options, select }, runtime.signal))) {
    tensors.get(respell(name))?.dispose();
    tensors.set(respell(name), tensor);
  }
  return tensors;
}
