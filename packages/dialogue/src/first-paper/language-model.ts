import { type GPT2LMHeadModel, padBatch } from '@deixis/models';
import { crossEntropy, embedding, reshape, sample, type Tensor } from '@deixis/runtime';
import { slices } from '../loop/order.js';
import type { ScoreOptions } from '../resolver/resolver.js';
import type { GenerativeSettings } from './belief-lines.js';

/** A text whose tokens cost loss from the one at `from` on. */
export interface Line {
  ids: number[];
  from: number;
}

const PROMPTS_PER_BATCH = 64;

/** Logits are the costliest part of a step, so they are computed only where they are scored. */
export function languageModelLoss(model: GPT2LMHeadModel, lines: Line[]): Tensor {
  const { runtime } = model.transformer.words.weight;
  // Attention is causal, so padding on the right needs no mask.
  const { inputIds } = padBatch(
    runtime,
    lines.map(({ ids }) => ({ ids: ids.slice(0, -1), typeIds: [] })),
    0,
  );
  const { lastHiddenState } = model.transformer.forward({ inputIds }, { training: true });
  const places = lines.flatMap(({ ids, from }, row) =>
    ids.slice(from).map((_, at) => row * inputIds.shape[1] + from - 1 + at),
  );
  const hidden = embedding(runtime.tensor(Int32Array.from(places)), reshape(lastHiddenState, [inputIds.size, -1]));
  const targets = Int32Array.from(lines.flatMap(({ ids, from }) => ids.slice(from)));
  return crossEntropy(model.logitsOf(hidden), runtime.tensor(targets));
}

type Decoding = GenerativeSettings['decoding'] & { stopIds: unknown[] };

async function continueAlike(model: GPT2LMHeadModel, prompts: number[][], decoding: Decoding): Promise<number[][]> {
  const { runtime } = model.transformer.words.weight;
  const { maxNewTokens, stopIds, ...sampling } = decoding;
  const cache = model.createCache({ batch: prompts.length, capacity: prompts[0].length + maxNewTokens });
  const outputs = prompts.map((): number[] => []);
  const isOpen = (output: number[]): boolean => !stopIds.includes(output.at(-1) ?? -1);
  try {
    let latest: ArrayLike<number> = prompts.flat();
    for (let step = 0; step < maxNewTokens && outputs.some(isOpen); step++) {
      const ids = Int32Array.from(latest);
      latest = await runtime.scope(() => {
        const inputIds = runtime.tensor(ids, [prompts.length, ids.length / prompts.length]);
        const { logits } = model.forward({ inputIds, pastKeyValues: cache }, { logitsToKeep: 1 });
        return sample(logits, { ...sampling, step }).read();
      });
      for (const [row, output] of outputs.entries()) if (isOpen(output)) output.push(latest[row]);
    }
    return outputs;
  } finally {
    cache.dispose();
  }
}

/** Each prompt's continuation, up to and with its stop. Prompts of one length go together, so none needs padding. */
export async function continueAll(
  model: GPT2LMHeadModel,
  prompts: number[][],
  decoding: Decoding,
  { signal, onProgress }: ScoreOptions,
): Promise<number[][]> {
  const byLength: number[][] = [];
  for (const [index, { length }] of prompts.entries()) {
    byLength[length] ??= [];
    byLength[length].push(index);
  }
  const outputs = new Array<number[]>(prompts.length);
  let done = 0;
  for (const indices of byLength.flatMap((alike) => slices(alike, PROMPTS_PER_BATCH))) {
    signal?.throwIfAborted();
    const batch = indices.map((index) => prompts[index]);
    const found = await continueAlike(model, batch, { ...decoding, seed: decoding.seed + done });
    for (const [row, index] of indices.entries()) outputs[index] = found[row];
    done += indices.length;
    onProgress?.({ done, total: prompts.length });
  }
  return outputs;
}
