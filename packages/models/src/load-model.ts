import type { Runtime, Tensor } from '@deixis/runtime';
import type { ModelConfig } from './architectures/config.js';
import type { GPT2Inputs } from './architectures/gpt2.js';
import type { LxmertInputs, LxmertOutputs } from './architectures/lxmert.js';
import type { Model, ModelClass } from './architectures/model.js';
import type { TextInputs } from './layers/text-embeddings.js';
import { fromCheckpoint, readConfig } from './pretrained.js';
import type { ModelSource, SourceOptions } from './sources/files.js';
import { openModel } from './sources/open.js';
import type { WeightOptions } from './weights/checkpoint.js';

export type Head = 'none' | 'sequence-classification' | 'token-classification' | 'language-model';

export interface LoadOptions extends SourceOptions, WeightOptions {
  /** By default the head that the config names, or none if that one is for pretraining or another task. */
  head?: Head;
}

/** Which outputs there are depends on the checkpoint; name its class, as in `loadModel<BertModel>`, for exact types. */
export type AnyModel = Model<
  TextInputs & GPT2Inputs & Partial<LxmertInputs>,
  Record<'lastHiddenState' | 'poolerOutput' | 'logits' | keyof LxmertOutputs, Tensor>
>;

type Classes = Partial<Record<Head, ModelClass>>;

async function bertClasses(): Promise<Classes> {
  const { BertModel, BertForSequenceClassification, BertForTokenClassification } = await import(
    './architectures/bert.js'
  );
  return {
    none: BertModel,
    'sequence-classification': BertForSequenceClassification,
    'token-classification': BertForTokenClassification,
  };
}

async function gpt2Classes(): Promise<Classes> {
  const { GPT2Model, GPT2LMHeadModel } = await import('./architectures/gpt2.js');
  const { GPT2ForSequenceClassification } = await import('./architectures/gpt2-classifier.js');
  return {
    none: GPT2Model,
    'language-model': GPT2LMHeadModel,
    'sequence-classification': GPT2ForSequenceClassification,
  };
}

const ARCHITECTURES = new Map<string, () => Promise<Classes>>([
  ['bert', bertClasses],
  ['roberta', bertClasses],
  ['xlm-roberta', bertClasses],
  ['distilbert', bertClasses],
  ['gpt2', gpt2Classes],
  ['lxmert', async () => ({ none: (await import('./architectures/lxmert.js')).LxmertModel })],
  [
    'resnet',
    async () => {
      const { ResNetModel, ResNetForImageClassification } = await import('./architectures/resnet.js');
      return { none: ResNetModel, 'image-classification': ResNetForImageClassification };
    },
  ],
]);

export function headOf({ architectures }: ModelConfig): Head {
  if (String(architectures) === 'GPT2LMHeadModel') return 'language-model';
  if (/ForSequenceClassification$/.test(String(architectures))) return 'sequence-classification';
  return /ForTokenClassification$/.test(String(architectures)) ? 'token-classification' : 'none';
}

/** Loads a model from a hub name, a URL or a folder, importing only the class that its config names. */
export async function loadModel<M extends Model = AnyModel>(
  runtime: Runtime,
  source: ModelSource,
  options: LoadOptions = {},
): Promise<M> {
  const files = await openModel(source, options);
  const config = await readConfig(files, options);
  const classes = ARCHITECTURES.get(config.model_type ?? '');
  if (!classes) {
    const found = config.model_type
      ? `is of type ${JSON.stringify(config.model_type)}`
      : 'has no model_type in its config.json';
    throw new Error(`${files.name} ${found}; the supported types are ${[...ARCHITECTURES.keys()].join(', ')}.`);
  }
  const head = options.head ?? headOf(config);
  const Class = (await classes())[head];
  if (!Class) throw new Error(`There is no ${JSON.stringify(head)} head for ${config.model_type} models.`);
  return (await fromCheckpoint(runtime, files, (weights) => new Class(weights, config), options)) as M;
}

/** As `loadModel`, for a class imported by name, so that a bundle holds that one alone. */
export async function loadModelAs<M extends Model>(
  runtime: Runtime,
  Class: ModelClass<M>,
  source: ModelSource,
  options: SourceOptions & WeightOptions = {},
): Promise<M> {
  const files = await openModel(source, options);
  const config = await readConfig(files, options);
  return fromCheckpoint(runtime, files, (weights) => new Class(weights, config), options);
}
