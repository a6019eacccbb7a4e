import { GPT2LMHeadModel } from '../architectures/gpt2.js';
import { DEFAULT_NEW_TOKENS, type GenerateOptions, generate, planGeneration } from '../generation/generate.js';
import { TextStream } from '../generation/text-stream.js';
import { fromCheckpoint } from '../pretrained.js';
import type { Task, TaskContext } from './runner.js';

export interface TextGenerationOptions extends GenerateOptions {
  /** Drops the start of a prompt that leaves too little of the window. Otherwise such a prompt is an error. */
  truncation?: boolean;
  /** Gets each piece of the text as soon as it is whole, with its prompt's index. Generation waits for its promise. */
  onText?: (piece: string, index: number) => unknown;
}

export interface Generated {
  /** The continuation, without the prompt. */
  text: string;
  ids: number[];
  /** Whether the model ended the text, or it reached `maxNewTokens`. */
  finishReason: 'end' | 'length';
}

export async function textGeneration(context: TaskContext): Promise<Task<string, Generated, TextGenerationOptions>> {
  const { runtime, files, config, tokenizer, disposed } = context;
  const model = await fromCheckpoint(
    runtime,
    files,
    (weights) => new GPT2LMHeadModel(weights, config),
    context.options,
  );

  function encode(text: string, options: TextGenerationOptions): number[] {
    if (typeof text !== 'string') throw new Error('The prompt must be a string.');
    let ids = tokenizer.tokenize(text);
    if (ids.length === 0) ids = [Number(config.bos_token_id ?? 50256)];
    const window = model.transformer.maxLength;
    const room = window - (options.maxNewTokens ?? Math.min(DEFAULT_NEW_TOKENS, Math.floor(window / 2)));
    if (options.truncation && room > 0) ids = ids.slice(-room);
    planGeneration(model, ids.length, options);
    return ids;
  }

  async function continueText(prompt: number[], index: number, options: TextGenerationOptions): Promise<Generated> {
    const stream = new TextStream(tokenizer, prompt);
    const ids: number[] = [];
    let text = '';
    const emit = async (piece: string): Promise<void> => {
      text += piece;
      if (piece) await options.onText?.(piece, index);
      disposed.throwIfAborted();
    };
    disposed.throwIfAborted();
    for await (const id of generate(model, prompt, options)) {
      ids.push(id);
      await emit(stream.push(id));
    }
    await emit(stream.rest());
    return { text, ids, finishReason: ids.length < planGeneration(model, prompt.length, options) ? 'end' : 'length' };
  }

  return {
    model,
    async run(texts, options) {
      const prompts = texts.map((text) => encode(text, options));
      const results: Generated[] = [];
      for (const [index, prompt] of prompts.entries()) results.push(await continueText(prompt, index, options));
      return results;
    },
  };
}
