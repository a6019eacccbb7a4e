import type { Runtime, Tensor } from '@deixis/runtime';
import type { ModelConfig } from './architectures/config.js';
import type { DetrInputs, DetrOutputs } from './architectures/detr.js';
import type { GPT2Inputs } from './architectures/gpt2.js';
import type { LxmertInputs, LxmertOutputs } from './architectures/lxmert.js';
import type { Model, ModelClass } from './architectures/model.js';
import type { TextInputs } from './layers/text-embeddings.js';
import { fromCheckpoint, readConfig } from './pretrained.js';
import { alsoUntil, type ModelSource, type SourceOptions } from './sources/files.js';
import { openModel } from './sources/open.js';
import type { WeightOptions } from './weights/checkpoint.js';

export type Head =
  | 'none'
  | 'sequence-classification'
  | 'token-classification'
  | 'language-model'
  | 'image-classification'
  | 'object-detection'
  | 'zero-shot-object-detection';

export interface LoadOptions extends SourceOptions, WeightOptions {
  /** By default the head that the config names, or none if that one is for pretraining or another task. */
  head?: Head;
}

/** Which outputs there are depends on the checkpoint; name its class, as in `loadModel<BertModel>`, for exact types. */
export type AnyModel = Model<
  (TextInputs & GPT2Inputs & Partial<LxmertInputs & DetrInputs>) | DetrInputs,
  Record<'poolerOutput' | keyof LxmertOutputs | keyof DetrOutputs, Tensor>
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

async function resnetClasses(): Promise<Classes> {
  const { ResNetModel, ResNetForImageClassification } = await import('./architectures/resnet.js');
  return { none: ResNetModel, 'image-classification': ResNetForImageClassification };
}

const ARCHITECTURES = new Map<string, () => Promise<Classes>>([
  ['bert', bertClasses],
  ['roberta', bertClasses],
  ['xlm-roberta', bertClasses],
  ['distilbert', bertClasses],
  ['gpt2', gpt2Classes],
  ['lxmert', async () => ({ none: (await import('./architectures/lxmert.js')).LxmertModel })],
  ['resnet', resnetClasses],
]);

/** Types that come with one head only. */
const BOX_FINDERS = new Map<string, [Head, () => Promise<ModelClass>]>([
  ['detr', ['object-detection', async () => (await import('./architectures/detr.js')).DetrForObjectDetection]],
  [
    'owlvit',
    ['zero-shot-object-detection', async () => (await import('./architectures/owlvit.js')).OwlViTForObjectDetection],
  ],
  ['faster-rcnn', ['object-detection', async () => (await import('./rcnn/faster-rcnn.js')).FasterRCNN]],
  ['crop-rcnn', ['object-detection', async () => (await import('./rcnn/crop-rcnn.js')).CropRCNN]],
  ['mdetr', ['zero-shot-object-detection', async () => (await import('./grounders/mdetr.js')).Mdetr]],
  ['uninext', ['zero-shot-object-detection', async () => (await import('./grounders/uninext.js')).Uninext]],
]);

async function classesOf({ model_type: type }: ModelConfig, name: string): Promise<Classes> {
  const [head, load] = BOX_FINDERS.get(type ?? '') ?? [];
  if (head && load) return { [head]: await load() };
  const classes = ARCHITECTURES.get(type ?? '');
  if (classes) return classes();
  const found = type ? `is of type ${JSON.stringify(type)}` : 'has no model_type in its config.json';
  const supported = [...ARCHITECTURES.keys(), ...BOX_FINDERS.keys()];
  throw new Error(`${name} ${found}; the supported types are ${supported.join(', ')}.`);
}

export function headOf({ model_type, architectures, architecture }: ModelConfig): Head {
  const [only] = BOX_FINDERS.get(model_type ?? '') ?? [];
  if (only) return only;
  // timm's configs have an `architecture`.
  if (architecture || /ForImageClassification$/.test(String(architectures))) return 'image-classification';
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
  const reading = alsoUntil(options, runtime.signal);
  const files = await openModel(source, reading);
  const config = await readConfig(files, reading);
  const head = options.head ?? headOf(config);
  const Class = (await classesOf(config, files.name))[head];
  if (!Class) throw new Error(`There is no ${JSON.stringify(head)} head for ${config.model_type} models.`);
  return (await fromCheckpoint(runtime, files, (weights) => new Class(weights, config), {
    ...options,
    respell: Class.respell,
  })) as M;
}

/** As `loadModel`, for a class imported by name, so that a bundle holds that one alone. */
export async function loadModelAs<M extends Model>(
  runtime: Runtime,
  Class: ModelClass<M>,
  source: ModelSource,
  options: SourceOptions & WeightOptions = {},
): Promise<M> {
  const reading = alsoUntil(options, runtime.signal);
  const files = await openModel(source, reading);
  const config = await readConfig(files, reading);
  return fromCheckpoint(runtime, files, (weights) => new Class(weights, config), {
    ...options,
    respell: Class.respell,
  });
}
