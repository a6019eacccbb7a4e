import { createRuntime, type Runtime } from '@deixis/runtime';
import { headOf } from '../load-model.js';
import { readConfig } from '../pretrained.js';
import type { ModelSource, SourceOptions } from '../sources/files.js';
import { openModel } from '../sources/open.js';
import type { TextInput } from '../tokenizer/tokenizer.js';
import type { WeightOptions } from '../weights/checkpoint.js';
import type { Entity } from './entities.js';
import type { FeatureOptions } from './feature-extraction.js';
import type { CallOptions, Pipeline, Task, TaskContext } from './runner.js';
import type { LabelScore } from './text-classification.js';
import type { Generated, TextGenerationOptions } from './text-generation.js';
import type { EntityOptions } from './token-classification.js';

export interface Pipelines {
  'feature-extraction': Pipeline<string, Float32Array, FeatureOptions>;
  'text-classification': Pipeline<TextInput, LabelScore[]>;
  'text-generation': Pipeline<string, Generated, TextGenerationOptions>;
  'token-classification': Pipeline<string, Entity[], EntityOptions>;
}

export type TaskName = keyof Pipelines;

export interface PipelineOptions extends SourceOptions, WeightOptions {
  /** By default the pipeline makes its own, and destroys it when disposed. */
  runtime?: Runtime;
}

type AnyTask = Task<unknown, unknown, CallOptions>;

const TASKS: Record<TaskName, (context: TaskContext) => Promise<AnyTask>> = {
  'feature-extraction': async (context) => (await import('./feature-extraction.js')).featureExtraction(context),
  'text-classification': async (context) => (await import('./text-classification.js')).textClassification(context),
  'text-generation': async (context) => (await import('./text-generation.js')).textGeneration(context),
  'token-classification': async (context) => (await import('./token-classification.js')).tokenClassification(context),
};

const TASK_OF_HEAD = {
  none: 'feature-extraction',
  'sequence-classification': 'text-classification',
  'token-classification': 'token-classification',
  'language-model': 'text-generation',
} as const;

/** The task that a checkpoint's head is for. */
export async function defaultTask(source: ModelSource, options: SourceOptions = {}): Promise<TaskName> {
  return TASK_OF_HEAD[headOf(await readConfig(await openModel(source, options), options))];
}

/** Loads a model with its tokenizer, and returns a function from texts to results. */
export async function pipeline<Name extends TaskName>(
  name: Name,
  source: ModelSource,
  options: PipelineOptions = {},
): Promise<Pipelines[Name]> {
  if (!Object.hasOwn(TASKS, name))
    throw new Error(`The task ${JSON.stringify(name)} is not one of ${Object.keys(TASKS).join(', ')}.`);
  const files = await openModel(source, options);
  const config = await readConfig(files, options);
  const fits = TASK_OF_HEAD[headOf(config)];
  // The two classifiers share tensor names, so the wrong one would load and talk nonsense.
  if (name !== 'feature-extraction' && config.architectures && fits !== name) {
    throw new Error(
      `${files.name} is a ${config.architectures}, which has no head for ${name}. It serves for ${fits}.`,
    );
  }
  const tokenizer = await (await import('../tokenizer/load.js')).loadTokenizer(files, options);
  const runtime = options.runtime ?? (await createRuntime());
  const release = (): void => (options.runtime ? undefined : runtime.destroy());
  const life = new AbortController();
  const { model, run } = await TASKS[name]({ runtime, files, config, tokenizer, options, disposed: life.signal }).catch(
    (error) => {
      release();
      throw error;
    },
  );

  const call = async (input: unknown, callOptions: CallOptions = {}): Promise<unknown> =>
    Array.isArray(input) ? run([...input], callOptions) : (await run([input], callOptions))[0];
  const dispose = (): void => {
    if (life.signal.aborted) return;
    life.abort(new Error('This pipeline has been disposed.'));
    model.dispose();
    release();
  };
  return Object.assign(call, { runtime, model, tokenizer, dispose }) as Pipelines[Name];
}
