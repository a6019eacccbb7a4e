import {
  GPT2LMHeadModel,
  loadModelAs,
  loadTokenizer,
  type ModelSource,
  readConfig,
  type SourceOptions,
  type Tokenizer,
} from '@deixis/models';
import {
  createRuntime,
  crossEntropy,
  embedding,
  linear,
  narrow,
  type Runtime,
  reshape,
  type Tensor,
} from '@deixis/runtime';
import * as v from 'valibot';
import type { Message } from '../../conversation.js';
import { type Folder, validate } from '../../folder.js';
import { slices } from '../../loop/order.js';
import { whole } from '../../loop/settings.js';
import { openSource } from '../../resolver/files.js';
import type { ScoreOptions } from '../../resolver/resolver.js';
import type { Reference } from '../reference.js';
import { Format, MAX_OUTPUT_TOKENS } from './format.js';

export const VERSION = 1;

const settingsSchema = v.object({
  version: v.literal(VERSION, ({ received }) => `is ${received}, and this Deixis reads version ${VERSION}`),
  history: whole(1),
  /** The ids of the training labels. Beyond these, DREx can write only what the dialogue holds. */
  words: v.array(whole(0)),
});

/** What `config.json` holds under `drex`. */
export type DrexSettings = v.InferOutput<typeof settingsSchema>;

export interface Example {
  prompt: number[];
  target: number[];
}

export interface DrexOptions extends SourceOptions {
  /** A folder that `trainDrex` wrote. */
  model: ModelSource | Folder;
  /** By default it makes its own, and destroys it when disposed. */
  runtime?: Runtime;
}

const TURNS_PER_BATCH = 16;

function matrix(runtime: Runtime, rows: number[][]): Tensor {
  return runtime.tensor(Int32Array.from(rows.flat()), [rows.length, rows[0].length]);
}

/** Dialogue reference extraction: GPT-2 writes the references of the last user message, under `Format`'s grammar. */
export class Drex {
  readonly format: Format;

  constructor(
    private readonly runtime: Runtime,
    readonly model: GPT2LMHeadModel,
    tokenizer: Tokenizer,
    readonly settings: DrexSettings,
    private readonly onDispose?: () => void,
  ) {
    this.format = new Format(tokenizer, settings.history, model.transformer.maxLength);
  }

  /** The references of each dialogue's last user message. */
  async extract(dialogues: Message[][], { signal, onProgress }: ScoreOptions = {}): Promise<Reference[][]> {
    const prompts = dialogues.map((messages) => this.format.prompt(messages));
    const references = new Array<Reference[]>(prompts.length);
    let done = 0;
    for (const group of slices(
      [...prompts.keys()].sort((a, b) => prompts[a].length - prompts[b].length),
      TURNS_PER_BATCH,
    )) {
      const outputs = await this.decode(
        group.map((at) => prompts[at]),
        signal,
      );
      for (const [row, at] of group.entries()) references[at] = this.format.parse(outputs[row]);
      done += group.length;
      onProgress?.({ done, total: prompts.length });
    }
    return references;
  }

  /** Cross-entropy on the targets' tokens, among those that could be written. */
  loss(batch: Example[]): Tensor {
    const { runtime } = this;
    const rows = batch.map(({ prompt, target }) => [...prompt, ...target.slice(0, -1)]);
    const length = Math.max(...rows.map((row) => row.length));
    const inputIds = matrix(
      runtime,
      rows.map((row) => [...row, ...Array(length - row.length).fill(0)]),
    );
    const { lastHiddenState } = this.model.transformer.forward({ inputIds }, { training: true });
    const places = batch.flatMap(({ prompt, target }, row) =>
      target.map((_, at) => row * length + prompt.length - 1 + at),
    );
    const states = embedding(
      runtime.tensor(Int32Array.from(places)),
      reshape(lastHiddenState, [batch.length * length, -1]),
    );
    const vocabulary = this.vocabulary(rows.flat());
    const targets = batch.flatMap(({ target }) => target.map((id) => vocabulary.indexOf(id)));
    return crossEntropy(linear(states, this.head(vocabulary)), runtime.tensor(Int32Array.from(targets)));
  }

  dispose(): void {
    this.model.dispose();
    this.onDispose?.();
  }

  private vocabulary(seen: number[]): number[] {
    return [...new Set([...this.format.separators, ...this.settings.words, ...seen])];
  }

  /** A few hundred rows of the word table, in place of GPT-2's 50,257. */
  private head(vocabulary: number[]): Tensor {
    return this.model.transformer.words.forward(this.runtime.tensor(Int32Array.from(vocabulary)));
  }

  /** Greedy, on prompts padded on the left. */
  private async decode(prompts: number[][], signal?: AbortSignal): Promise<number[][]> {
    const { runtime, format } = this;
    const vocabulary = this.vocabulary(prompts.flat());
    const choices = prompts.map((prompt) => this.vocabulary(prompt).map((id) => vocabulary.indexOf(id)));
    const longest = Math.max(...prompts.map(({ length }) => length));
    const outputs = prompts.map((): number[] => []);
    const isOpen = (output: number[]): boolean => output.at(-1) !== format.end;
    const head = runtime.scope(() => this.head(vocabulary));
    const cache = this.model.createCache({ batch: prompts.length, capacity: longest + MAX_OUTPUT_TOKENS });
    let fed = prompts.map((prompt) => [...Array(longest - prompt.length).fill(0), ...prompt]);
    try {
      while (outputs.some(isOpen)) {
        signal?.throwIfAborted();
        const added = fed[0].length;
        const positions = prompts.map((prompt) =>
          Array.from({ length: cache.length + added }, (_, at) => at - longest + prompt.length),
        );
        const logits = await runtime.scope(() => {
          const { lastHiddenState } = this.model.transformer.forward({
            inputIds: matrix(runtime, fed),
            attentionMask: matrix(
              runtime,
              positions.map((row) => row.map((at) => Number(at >= 0))),
            ),
            positionIds: matrix(
              runtime,
              positions.map((row) => row.slice(-added).map((at) => Math.max(at, 0))),
            ),
            pastKeyValues: cache,
          });
          return linear(narrow(lastHiddenState, 1, -1, 1), head).read();
        });
        for (const [row, output] of outputs.entries()) {
          if (!isOpen(output)) continue;
          const score = (choice: number): number => logits[row * vocabulary.length + choice];
          const best = choices[row]
            .sort((a, b) => score(b) - score(a))
            .find((choice) => format.allows(output, vocabulary[choice]));
          output.push(best === undefined ? format.end : vocabulary[best]);
        }
        fed = outputs.map((output) => output.slice(-1));
      }
      return outputs;
    } finally {
      head.dispose();
      cache.dispose();
    }
  }
}

export async function loadDrex({ runtime, model, ...options }: DrexOptions): Promise<Drex> {
  const files = await openSource(model, options);
  const { drex } = await readConfig(files, options);
  if (!drex) throw new Error(`${files.name} is not a DREx model; "deixis train drex" makes one`);
  const settings = validate(settingsSchema, drex, `config.json of ${files.name}: drex`);
  const tokenizer = await loadTokenizer(files, options);
  const rt = runtime ?? (await createRuntime());
  const onDispose = (): void => (runtime ? undefined : rt.destroy());
  try {
    return new Drex(rt, await loadModelAs(rt, GPT2LMHeadModel, files, options), tokenizer, settings, onDispose);
  } catch (error) {
    onDispose();
    throw error;
  }
}
