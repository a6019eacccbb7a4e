import { createRuntime, type Runtime } from '@deixis/runtime';
import type { Model } from '../architectures/model.js';
import type { ImageInput } from '../images/image.js';
import { headOf } from '../load-model.js';
import { readConfig } from '../pretrained.js';
import { alsoUntil, type ModelSource, type SourceOptions } from '../sources/files.js';
import { openModel } from '../sources/open.js';
import type { TextInput } from '../tokenizer/tokenizer.js';
import type { WeightOptions } from '../weights/checkpoint.js';
import type { Detection } from './detectors.js';
import type { Entity } from './entities.js';
import type { FeatureOptions } from './feature-extraction.js';
import type { ImageClassificationOptions } from './image-classification.js';
import type { ImageContext } from './image-runner.js';
import type { LabelScore } from './label-scores.js';
import type { DetectionOptions } from './object-detection.js';
import type { CallOptions, Pipeline, Task, TaskContext } from './runner.js';
import type { Generated, TextGenerationOptions } from './text-generation.js';
import type { EntityOptions } from './token-classification.js';
import type { Grounding } from './zero-shot-object-detection.js';

type Members<Name extends keyof Pipeline<never, never>> = Pick<
  Pipeline<never, never>,
  'runtime' | 'model' | 'dispose' | Name
>;

/** One image gives one result, and an array gives an array in the same order. */
interface ImagePipeline<Result, Options> extends Members<never> {
  (image: ImageInput, options?: Options): Promise<Result>;
  (images: readonly ImageInput[], options?: Options): Promise<Result[]>;
}

export const DEFAULT_GROUNDER = 'google/owlvit-base-patch32';

export interface Pipelines {
  'feature-extraction': Pipeline<string, Float32Array, FeatureOptions>;
  'text-classification': Pipeline<TextInput, LabelScore[]>;
  'text-generation': Pipeline<string, Generated, TextGenerationOptions>;
  'token-classification': Pipeline<string, Entity[], EntityOptions>;
  'image-classification': ImagePipeline<LabelScore[], ImageClassificationOptions>;
  'object-detection': ImagePipeline<Detection[], DetectionOptions>;
  'zero-shot-object-detection': Grounding & Members<'tokenizer'>;
}

export type TaskName = keyof Pipelines;

export interface PipelineOptions extends SourceOptions, WeightOptions {
  /** By default the pipeline makes its own, and destroys it when disposed. */
  runtime?: Runtime;
}

type Start<Context> = (context: Context) => Promise<{ model: Model; call: object }>;

/** A task on lists becomes a function of one input or of an array. */
function overInputs<Context>(
  start: (context: Context) => Promise<Task<unknown, unknown, CallOptions>>,
): Start<Context> {
  return async (context) => {
    const { model, run } = await start(context);
    const call = async (input: unknown, options: CallOptions = {}): Promise<unknown> =>
      Array.isArray(input) ? run([...input], options) : (await run([input], options))[0];
    return { model, call };
  };
}

function withTokenizer(start: Start<TaskContext>): Start<ImageContext> {
  return async (context) => {
    const tokenizer = await (await import('../tokenizer/load.js')).loadTokenizer(context.files, context.options);
    const { model, call } = await start({ ...context, tokenizer });
    return { model, call: Object.assign(call, { tokenizer }) };
  };
}

const onTexts = (start: Parameters<typeof overInputs<TaskContext>>[0]): Start<ImageContext> =>
  withTokenizer(overInputs(start));

/** A function, so that a bundle without `pipeline` leaves all of this out. */
const tasks = (): Record<TaskName, Start<ImageContext>> => ({
  'feature-extraction': onTexts(async (c) => (await import('./feature-extraction.js')).featureExtraction(c)),
  'text-classification': onTexts(async (c) => (await import('./text-classification.js')).textClassification(c)),
  'text-generation': onTexts(async (c) => (await import('./text-generation.js')).textGeneration(c)),
  'token-classification': onTexts(async (c) => (await import('./token-classification.js')).tokenClassification(c)),
  'image-classification': overInputs(async (c) => (await import('./image-classification.js')).imageClassification(c)),
  'object-detection': overInputs(async (c) => (await import('./object-detection.js')).objectDetection(c)),
  'zero-shot-object-detection': withTokenizer(async (c) =>
    (await import('./zero-shot-object-detection.js')).zeroShotObjectDetection(c),
  ),
});

const TASK_OF_HEAD = {
  none: 'feature-extraction',
  'sequence-classification': 'text-classification',
  'token-classification': 'token-classification',
  'language-model': 'text-generation',
  'image-classification': 'image-classification',
  'object-detection': 'object-detection',
  'zero-shot-object-detection': 'zero-shot-object-detection',
} as const;

/** The task that a checkpoint's head is for. */
export async function defaultTask(source: ModelSource, options: SourceOptions = {}): Promise<TaskName> {
  return TASK_OF_HEAD[headOf(await readConfig(await openModel(source, options), options))];
}

/** Loads a model with its tokenizer or preprocessing, and returns a function from texts or images to results. */
export async function pipeline<Name extends TaskName>(
  name: Name,
  source: ModelSource,
  options: PipelineOptions = {},
): Promise<Pipelines[Name]> {
  const starts = tasks();
  if (!Object.hasOwn(starts, name))
    throw new Error(`The task ${JSON.stringify(name)} is not one of ${Object.keys(starts).join(', ')}.`);
  const reading = alsoUntil(options, options.runtime?.signal);
  const files = await openModel(source, reading);
  const config = await readConfig(files, reading);
  const fits = TASK_OF_HEAD[headOf(config)];
  const needsItsHead = /image|object/.test(fits) || (config.architectures && name !== 'feature-extraction');
  // The two text classifiers share tensor names, so the wrong one would load and talk nonsense.
  if (fits !== name && needsItsHead) {
    const kind = config.architectures ?? config.model_type;
    throw new Error(`${files.name} is a ${kind}, which has no head for ${name}. It serves for ${fits}.`);
  }
  const runtime = options.runtime ?? (await createRuntime());
  const release = (): void => (options.runtime ? undefined : runtime.destroy());
  const life = new AbortController();
  const context = { runtime, files, config, options: alsoUntil(options, runtime.signal), disposed: life.signal };
  const { model, call } = await starts[name](context).catch((error) => {
    release();
    throw error;
  });

  const dispose = (): void => {
    if (life.signal.aborted) return;
    life.abort(new Error('This pipeline has been disposed.'));
    model.dispose();
    release();
  };
  return Object.assign(call, { runtime, model, dispose }) as Pipelines[Name];
}
