import { checkSampleOptions, sample, type Tensor } from '@deixis/runtime';
import type { GPT2LMHeadModel } from '../architectures/gpt2.js';

export interface GenerateOptions {
  /** By default 50, or fewer if the model's window ends sooner. */
  maxNewTokens?: number;
  /** 0 takes the likeliest token. That is the default, unless there is a `topK` or a `topP`: then it is 1. */
  temperature?: number;
  topK?: number;
  topP?: number;
  /** By default a new one for each call. */
  seed?: number;
  /** The ids that end the text; by default the config's `eos_token_id`. */
  stopIds?: readonly number[];
  signal?: AbortSignal;
}

export const DEFAULT_NEW_TOKENS = 50;

/** How many tokens to generate at most. It throws if the options are wrong, or do not fit the window. */
export function planGeneration(model: GPT2LMHeadModel, promptLength: number, options: GenerateOptions): number {
  checkSampleOptions(options);
  const window = model.transformer.maxLength;
  const { maxNewTokens = Math.max(1, Math.min(DEFAULT_NEW_TOKENS, window - promptLength)) } = options;
  if (!(Number.isInteger(maxNewTokens) && maxNewTokens > 0))
    throw new Error(`maxNewTokens must be a whole number above 0; got ${maxNewTokens}.`);
  if (promptLength === 0) throw new Error('The prompt has no tokens.');
  if (promptLength + maxNewTokens > window) {
    throw new Error(
      `The prompt has ${promptLength} tokens, and ${maxNewTokens} more would pass the model's window of ${window}. ` +
        'Shorten the prompt, or ask for fewer new tokens.',
    );
  }
  return maxNewTokens;
}

/** Yields the ids that follow `prompt`, up to but not including one that ends the text. */
export async function* generate(
  model: GPT2LMHeadModel,
  prompt: ArrayLike<number>,
  options: GenerateOptions = {},
): AsyncGenerator<number, void> {
  const count = planGeneration(model, prompt.length, options);
  const { topK, topP, signal, stopIds = [model.config.eos_token_id ?? 50256].flat() } = options;
  const { temperature = (topK ?? topP) ? 1 : 0, seed = Math.floor(Math.random() * 2 ** 32) } = options;
  signal?.throwIfAborted();
  const { runtime } = model.transformer.words.weight;
  const cache = model.createCache({ capacity: prompt.length + count });
  let inputIds: Tensor<'i32'> | undefined;

  // The token that a step picks is the next step's input, and does not leave the GPU on its way there.
  const queueStep = (step: number): Promise<Int32Array> => {
    inputIds = runtime.scope(() => {
      const input = inputIds ?? runtime.tensor(Int32Array.from(prompt), [1, prompt.length]);
      const { logits } = model.forward({ inputIds: input, pastKeyValues: cache }, { logitsToKeep: 1 });
      // Freed first, so that the new token takes its buffer and every step has the same bind groups.
      input.dispose();
      return sample(logits, { temperature, topK, topP, seed, step });
    });
    const token = inputIds.read();
    // Nobody awaits the step that was queued past the end of the text.
    token.catch(() => {});
    return token;
  };

  try {
    let pending = queueStep(0);
    for (let step = 1; step <= count; step++) {
      signal?.throwIfAborted();
      const current = pending;
      // One step ahead, so that the GPU works while a token is read back.
      if (step < count) pending = queueStep(step);
      const [id] = await current;
      signal?.throwIfAborted();
      if (stopIds.includes(id)) return;
      yield id;
    }
  } finally {
    inputIds?.dispose();
    cache.dispose();
  }
}
