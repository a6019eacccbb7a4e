import {
  add,
  amax,
  cast,
  div,
  matmul,
  mul,
  normalize,
  select,
  sqrt,
  squeeze,
  sub,
  sum,
  type Tensor,
  unsqueeze,
} from '@deixis/runtime';
import { BertModel } from '../architectures/bert.js';
import { fromCheckpoint } from '../pretrained.js';
import { type ModelFiles, type ReadOptions, readJson } from '../sources/files.js';
import { type CallOptions, type Task, type TaskContext, TextRunner } from './runner.js';

export type Pooling = 'mean' | 'cls' | 'max' | 'mean_sqrt_len_tokens';

/** Both default to what a sentence-transformers repository says, and otherwise to the mean, unscaled. */
export interface FeatureOptions extends CallOptions {
  pooling?: Pooling;
  normalize?: boolean;
}

const maskedSum = (hidden: Tensor, mask: Tensor): Tensor => squeeze(matmul(unsqueeze(mask, 1), hidden), 1);
const tokenCount = (mask: Tensor): Tensor => sum(mask, { dim: 1, keepdim: true });

/** [B, T, H] and a mask [B, T] → [B, H] */
const POOLINGS: Record<Pooling, (hidden: Tensor, mask: Tensor) => Tensor> = {
  cls: (hidden) => select(hidden, 1, 0),
  mean: (hidden, mask) => div(maskedSum(hidden, mask), tokenCount(mask)),
  mean_sqrt_len_tokens: (hidden, mask) => div(maskedSum(hidden, mask), sqrt(tokenCount(mask))),
  max: (hidden, mask) => amax(add(hidden, unsqueeze(mul(sub(mask, 1), 1e9), 2)), { dim: 1 }),
};

interface Recipe {
  pooling: string;
  normalize: boolean;
  maxLength?: number;
  prepare(text: string): string;
}

/** Newer files name the mode; older ones have a flag for each, such as `pooling_mode_cls_token`. */
function poolingOf(config: Record<string, unknown>): string {
  const flagged = Object.keys(config).filter((key) => key.startsWith('pooling_mode_') && config[key] === true);
  const modes = flagged.map((key) => key.slice('pooling_mode_'.length).replace(/^(cls|mean|max)_tokens?$/, '$1'));
  return String(config.pooling_mode ?? modes);
}

/** How sentence-transformers would turn this repository's tokens into a vector. */
async function readRecipe(files: ModelFiles, options: ReadOptions): Promise<Recipe> {
  const recipe: Recipe = { pooling: 'mean', normalize: false, prepare: (text) => text };
  const modules = await readJson<{ path: string; type: string }[]>(files, 'modules.json', options);
  if (!modules) return recipe;
  let poolsPrompt = true;
  for (const { path, type } of Object.values(modules)) {
    const kind = String(type).split('.').at(-1);
    if (kind === 'Pooling') {
      const config = await readJson<Record<string, unknown>>(files, `${path}/config.json`, options);
      if (!config) throw new Error(`${files.name} has no ${path}/config.json, which modules.json names.`);
      recipe.pooling = poolingOf(config);
      poolsPrompt = config.include_prompt !== false;
    } else if (kind === 'Normalize') {
      recipe.normalize = true;
    } else if (kind !== 'Transformer') {
      throw new Error(`${files.name} has a ${kind} module; only Transformer, Pooling and Normalize are supported.`);
    }
  }
  const [encoder, whole] = await Promise.all([
    readJson<{ max_seq_length?: number; do_lower_case?: boolean }>(files, 'sentence_bert_config.json', options),
    readJson<{ prompts?: Record<string, string>; default_prompt_name?: string }>(
      files,
      'config_sentence_transformers.json',
      options,
    ),
  ]);
  const prompt = whole?.prompts?.[whole.default_prompt_name ?? ''];
  if (prompt && !poolsPrompt)
    throw new Error(`${files.name} leaves its prompt out of the pooling, which is not supported.`);
  const prepare = (text: string): string => {
    const prompted = `${prompt ?? ''}${text}`.trim();
    return encoder?.do_lower_case ? prompted.toLowerCase() : prompted;
  };
  return { ...recipe, maxLength: encoder?.max_seq_length ?? undefined, prepare };
}

export async function featureExtraction(context: TaskContext): Promise<Task<string, Float32Array, FeatureOptions>> {
  const { runtime, files, config } = context;
  const recipe = await readRecipe(files, context.options);
  const model = await fromCheckpoint(
    runtime,
    files,
    (weights) => new BertModel(weights, config, { pooler: false }),
    context.options,
  );
  const runner = new TextRunner(context, model, recipe.maxLength);
  const encode = runner.replayed((batch) => model.forward(batch).lastHiddenState);
  const prepare = (text: string): string => (typeof text === 'string' ? recipe.prepare(text) : text);
  return {
    model,
    async run(texts, options) {
      const { pooling = recipe.pooling, normalize: toUnitLength = recipe.normalize } = options;
      if (!Object.hasOwn(POOLINGS, pooling)) {
        throw new Error(`The pooling ${JSON.stringify(pooling)} is not one of ${Object.keys(POOLINGS).join(', ')}.`);
      }
      return runner.run(runner.encode(texts.map(prepare), options), options, (batch) => {
        const pooled = POOLINGS[pooling as Pooling](encode(batch), cast(batch.attentionMask, 'f32'));
        return toUnitLength ? normalize(pooled) : pooled;
      });
    },
  };
}
