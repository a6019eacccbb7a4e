import {
  alsoUntil,
  type ModelFiles,
  type ModelSource,
  memoryFiles,
  openModel,
  type ReadOptions,
  readCheckpoint,
  readJson,
  readText,
  type SourceOptions,
  Weights,
} from '@deixis/models';
import { createRuntime, type Runtime, type Tensor, writeSafetensors } from '@deixis/runtime';
import { encodeJson, type Folder, validate, type WritableFolder } from '../folder.js';
import { shippedModel } from '../shipped.js';
import { configSchema, FORMAT, VERSION } from './config.js';
import { Resolver } from './resolver.js';

export interface ResolverOptions extends SourceOptions {
  /** By default the resolver makes its own, and destroys it when disposed. */
  runtime?: Runtime;
  /** A folder that training wrote; by default the shipped weights. */
  model?: ModelSource | Folder;
}

export async function openSource(source: ModelSource | Folder, options: SourceOptions = {}): Promise<ModelFiles> {
  if (typeof source !== 'object' || 'open' in source || !('read' in source)) return openModel(source, options);
  return {
    name: source.name,
    async open(path) {
      const bytes = await source.read(path);
      return bytes && memoryFiles({ [path]: bytes }).open(path);
    },
  };
}

export async function readVocabulary(files: ModelFiles, options: ReadOptions): Promise<string[]> {
  const text = await readText(files, 'vocab.txt', options);
  if (text === undefined) throw new Error(`${files.name} has no vocab.txt`);
  return text.replace(/\r?\n$/, '').split(/\r?\n/);
}

export async function loadResolver({
  runtime,
  model = shippedModel,
  ...given
}: ResolverOptions = {}): Promise<Resolver> {
  const options = alsoUntil(given, runtime?.signal);
  const files = await openSource(model, options);
  const config = await readJson(files, 'config.json', options);
  if (!config) throw new Error(`${files.name} has no config.json, so it is not a resolver`);
  if (typeof config === 'object' && !('format' in config)) throw new Error(`${files.name} is not a resolver`);
  const { format, version, ...architecture } = validate(configSchema, config, `config.json of ${files.name}`);
  const vocabulary = await readVocabulary(files, options);

  const rt = runtime ?? (await createRuntime());
  let tensors = new Map<string, Tensor>();
  const onDispose = (): void => {
    for (const tensor of tensors.values()) tensor.dispose();
    if (!runtime) rt.destroy();
  };
  try {
    tensors = await readCheckpoint(rt, files, options);
    return await Resolver.create({
      runtime: rt,
      architecture,
      vocabulary,
      weights: Weights.from(tensors),
      onDispose,
    });
  } catch (error) {
    onDispose();
    throw error;
  }
}

/** Writes a folder for `loadResolver`. Only the pretrained encoder's matrices are large enough to need 8 bits. */
export async function saveResolver({ parts }: Resolver, folder: WritableFolder): Promise<void> {
  const quantize = (name: string, { shape }: Tensor): boolean =>
    /^(embeddings|encoder)\./.test(name) && shape.length === 2;
  const metadata = { format: FORMAT, version: String(VERSION) };
  await folder.write('vocab.txt', new TextEncoder().encode(`${parts.vocabulary.join('\n')}\n`));
  await folder.write('model.safetensors', await writeSafetensors(parts.weights.parameters, { metadata, quantize }));
  await folder.write('config.json', encodeJson({ format: FORMAT, version: VERSION, ...parts.architecture }, 2));
}
