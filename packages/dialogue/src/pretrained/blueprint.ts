import { type ModelConfig, type ModelFiles, type ModelSource, readConfig, type Tokenizer } from '@deixis/models';
import * as v from 'valibot';
import type { Folder } from '../folder.js';
import { whole } from '../loop/settings.js';
import { openSource } from '../resolver/files.js';
import {
  openTokenizer,
  ownTokenizerFiles,
  readTokenizerFiles,
  type TokenizerFiles,
  vocabularySize,
  withTokens,
} from './tokenizer-files.js';

/** The part of a recipe that says what a model starts from. */
export const startEntries = {
  /** A hub name. Null starts from random weights, with a vocabulary of the training text's words. */
  encoder: v.nullable(v.string()),
  /** Keeps only so many of the lowest layers. */
  layers: v.nullable(whole(0)),
  /** Changes to the encoder's `config.json`; with no encoder, all of it. */
  config: v.record(v.string(), v.unknown()),
};

export type Start = v.InferOutput<v.ObjectSchema<typeof startEntries, undefined>>;

/** All that defines a model but its weights. */
export interface Blueprint {
  config: ModelConfig;
  tokenizer: Tokenizer;
  tokenizerFiles: TokenizerFiles;
  /** The pretrained model, if there is one. */
  files?: ModelFiles;
}

export interface BlueprintOptions {
  /** Where to find the recipe's encoder, if not on the hub. */
  encoder?: ModelSource | Folder;
  /** The training text, for a model with no encoder. */
  texts?: Iterable<string>;
  /** Each becomes one token, if it is not one already. */
  tokens?: string[];
}

const LAYER_SETTINGS: Record<string, string> = { gpt2: 'n_layer', distilbert: 'n_layers', lxmert: 'l_layers' };
/** They describe the pretrained file or its head, not the model that is being made. */
const STALE_SETTINGS =
  /^(_\w+|architectures|id2label|label2id|num_labels|problem_type|(torch_)?dtype|deixis|finetuning_task|task_specific_params)$/;

export async function makeBlueprint(start: Start, options: BlueprintOptions): Promise<Blueprint> {
  const source = options.encoder ?? start.encoder;
  const files = source === null ? undefined : await openSource(source);
  const name = files?.name ?? 'the new model';
  const inherited = Object.entries(files ? await readConfig(files) : {}).filter(([key]) => !STALE_SETTINGS.test(key));
  const config: ModelConfig = { ...Object.fromEntries(inherited), ...start.config };
  if (start.layers !== null) config[LAYER_SETTINGS[config.model_type ?? ''] ?? 'num_hidden_layers'] = start.layers;

  const original = files ? await readTokenizerFiles(files) : ownTokenizerFiles(options.texts ?? []);
  const known = await openTokenizer(original, name);
  const lacking = (options.tokens ?? []).filter((token) => known.tokenize(token).length > 1);
  const tokenizerFiles = withTokens(original, lacking);
  config.vocab_size = Math.max(Number(config.vocab_size ?? 0), vocabularySize(tokenizerFiles));
  const tokenizer = lacking.length ? await openTokenizer(tokenizerFiles, name) : known;
  return { config, tokenizer, tokenizerFiles, files };
}

export const undecayed = { match: 'bias|LayerNorm|layer_norm|ln_', weightDecay: 0 };
/** The word table is most of a small encoder, and updating it would be most of a step. */
export const frozenWords = { match: 'word_embeddings|wte', lr: 0 };
