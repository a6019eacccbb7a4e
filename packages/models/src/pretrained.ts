import type { Runtime, StackSlot, Tensor } from '@deixis/runtime';
import type { ModelConfig } from './architectures/config.js';
import type { Model } from './architectures/model.js';
import { type ModelFiles, messageOf, type ReadOptions, readJson } from './sources/files.js';
import { readCheckpoint, type WeightOptions } from './weights/checkpoint.js';
import { Weights } from './weights/weights.js';

/** A checkpoint with a head keeps its encoder under one of these; a bare one does not. DistilBERT's own `transformer.layer` stays. */
const ENCODER_PREFIX = /^(bert|roberta|distilbert|lxmert|resnet|transformer(?!\.layer\.))\./;
/** Constants that older transformers saved beside the weights. */
const BUFFERS = /(^|\.)embeddings\.(position_ids|token_type_ids)$|\.attn\.(masked_)?bias$|\.num_batches_tracked$/;

export async function readConfig(files: ModelFiles, options: ReadOptions = {}): Promise<ModelConfig> {
  const config = await readJson<ModelConfig>(files, 'config.json', options);
  if (!config) throw new Error(`${files.name} has no config.json.`);
  // The oldest configs have no type, only a class name such as RobertaForMaskedLM.
  const family = /^(\w+?)((?:LMHead)?Model$|For[A-Z])/.exec(String(config.architectures))?.[1];
  config.model_type ??= family?.toLowerCase().replace('xlmroberta', 'xlm-roberta');
  // timm's have only an architecture.
  if (/^resnet\d/.test(String(config.architecture))) config.model_type = 'resnet';
  return config;
}

function sample(names: string[]): string {
  return names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}

/** Builds a model from a checkpoint, loading only the tensors that `build` asks for. */
export async function fromCheckpoint<M extends Model>(
  runtime: Runtime,
  files: ModelFiles,
  build: (weights: Weights) => M,
  options: ReadOptions & WeightOptions & { respell?: (name: string) => string } = {},
): Promise<M> {
  const explained = <T>(step: () => T): T => {
    try {
      return step();
    } catch (error) {
      throw new Error(`Cannot load ${files.name}. ${messageOf(error)}`, { cause: error });
    }
  };
  const bare = (name: string): string => (options.respell?.(name) ?? name).replace(ENCODER_PREFIX, '');
  const wanted = new Map(explained(() => Weights.describe(build)).map((spec) => [bare(spec.name), spec]));
  const unmatched = new Set<string>();
  const select = (name: string): boolean => {
    if (!wanted.has(bare(name)) && !BUFFERS.test(name)) unmatched.add(name);
    return wanted.has(bare(name));
  };

  const stack = (name: string): StackSlot | undefined => wanted.get(bare(name))?.slot;
  const stored = await readCheckpoint(runtime, files, { ...options, select, stack });
  const tensors = new Map<string, Tensor>(
    [...stored].map(([name, tensor]) => [wanted.get(bare(name))?.name ?? name, tensor]),
  );
  const weights = Weights.from(tensors, { owned: true });
  let used = new Set<Tensor>();
  try {
    const model = explained(() => {
      const needed = Weights.describe(build, (name) => tensors.has(name));
      const missing = needed.map(({ name }) => name).filter((name) => !tensors.has(name));
      if (missing.length === 0) return build(weights);
      const others = unmatched.size > 0 ? ` It has these that the model does not use: ${sample([...unmatched])}.` : '';
      throw new Error(`The checkpoint lacks ${sample(missing)}.${others}`);
    });
    used = new Set(model.parameters.values());
    model.unmatched = [...unmatched].sort();
    return model;
  } catch (error) {
    weights.dispose();
    throw error;
  } finally {
    for (const tensor of stored.values()) if (!used.has(tensor)) tensor.dispose();
  }
}
