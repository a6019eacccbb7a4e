import { type Model, type ModelFiles, randomArrays, readCheckpoint, Weights } from '@deixis/models';
import { type Runtime, type Tensor, writeSafetensors } from '@deixis/runtime';
import { encodeJson, type WritableFolder } from '../folder.js';
import { disposeAll } from '../loop/learner.js';
import type { Blueprint } from './blueprint.js';

const BODY = /(?:^|\.)((?:embeddings|encoder|pooler|transformer\.layer|wte|wpe|h|ln_f)\..*)/;
const WORD_TABLE = /(word_embeddings|wte)\.weight$/;
/** Parts of a body that a pretrained encoder may lack. */
const OPTIONAL = /pooler|visn_fc|[rx]_layers/;

/** A tensor's name inside its encoder, whatever the model around it calls that. A head's tensors have none. */
function bodyName(name: string): string | undefined {
  return BODY.exec(name)?.[1];
}

async function readBody(runtime: Runtime, files: ModelFiles, names: string[]): Promise<Map<string, Tensor>> {
  const wanted = new Map(names.filter(bodyName).map((name) => [bodyName(name), name]));
  const stored = await readCheckpoint(runtime, files, { select: (name) => wanted.has(bodyName(name)) });
  return new Map([...stored].map(([name, tensor]) => [wanted.get(bodyName(name)) as string, tensor]));
}

/**
 * The model before its first step: the blueprint's pretrained body, with random weights for the head and for added tokens.
 * With no pretrained body, keys start as copies of queries, so that from the first step a word attends to its own repeats.
 */
export async function startModel<M extends Model>(
  runtime: Runtime,
  { files, config }: Blueprint,
  build: (weights: Weights) => M,
  seed: number,
  /** May change each random tensor's values. */
  adjust?: (name: string, values: Float32Array, shape: readonly number[]) => void,
): Promise<M> {
  const specs = Weights.describe(build);
  const random = { seed, std: Number(config.initializer_range ?? 0.02) };
  const names = specs.map(({ name }) => name);
  const tensors = files ? await readBody(runtime, files, names) : new Map<string, Tensor>();
  try {
    for (const spec of specs) {
      const stored = tensors.get(spec.name);
      const grows =
        stored && WORD_TABLE.test(spec.name) && stored.shape[0] < spec.shape[0] && stored.shape[1] === spec.shape[1];
      if (stored && !grows) continue;
      if (files && !stored && bodyName(spec.name) && !OPTIONAL.test(spec.name))
        throw new Error(`${files.name} has no tensor "${bodyName(spec.name)}", which the recipe's model needs`);
      const name = files ? spec.name : spec.name.replace('.key.', '.query.');
      const [{ data }] = randomArrays((weights) => weights.get(name, spec.shape, spec.init), random).values();
      adjust?.(spec.name, data, spec.shape);
      if (stored) data.set(await stored.read());
      stored?.dispose();
      tensors.set(spec.name, runtime.parameter(data, spec.shape));
    }
    return build(Weights.from(tensors));
  } catch (error) {
    disposeAll(tensors);
    throw error;
  }
}

/** Writes a folder as transformers would. `settings` are added to its config, which goes last. */
export async function saveModel(out: WritableFolder, blueprint: Blueprint, model: Model, settings = {}): Promise<void> {
  for (const [name, text] of Object.entries(blueprint.tokenizerFiles))
    await out.write(name, new TextEncoder().encode(text));
  await out.write('model.safetensors', await writeSafetensors(model.parameters));
  await out.write('config.json', encodeJson({ ...model.config, ...settings }, 2));
}
