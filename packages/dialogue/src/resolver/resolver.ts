import { type Weights, wordPieceTokenizer } from '@deixis/models';
import { add, cat, mul, type Runtime, reshape, sigmoid } from '@deixis/runtime';
import { type Conversation, parseConversation } from '../conversation.js';
import { Lexicon } from '../language/lexicon.js';
import { longest, toBatch } from './batch.js';
import type { Architecture } from './config.js';
import { type Answer, decide, type RawScores } from './decide.js';
import { type EncodedTurn, encodeTurn } from './encode.js';
import { objectHeads, ResolverNetwork } from './network.js';

export interface ResolverParts {
  runtime: Runtime;
  architecture: Architecture;
  vocabulary: string[];
  weights: Weights;
  /** Runs after the weights are freed. */
  onDispose?: () => void;
}

export interface ScoreOptions {
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number }) => void;
}

const TURNS_PER_BATCH = 32;
const OBJECTS_PER_BATCH = 2048;

/** Groups turns of like size, to spare padding. */
function batches(turns: Conversation[]): number[][] {
  const size = (at: number): number => turns[at].objects.length;
  const groups: number[][] = [];
  for (const at of [...turns.keys()].sort((a, b) => size(a) - size(b))) {
    const group = groups.at(-1);
    if (group && group.length < TURNS_PER_BATCH && (group.length + 1) * size(at) <= OBJECTS_PER_BATCH) group.push(at);
    else groups.push([at]);
  }
  return groups;
}

/** Works out which objects of a scene a message means. Make one with `loadResolver`. */
export class Resolver {
  #disposed = false;

  private constructor(
    readonly parts: ResolverParts,
    readonly network: ResolverNetwork,
    readonly lexicon: Lexicon,
  ) {}

  static async create(parts: ResolverParts): Promise<Resolver> {
    const { weights, architecture, vocabulary } = parts;
    const network = new ResolverNetwork(weights, architecture, vocabulary.length);
    const tokenizer = wordPieceTokenizer(vocabulary);
    const [open, close] = tokenizer.encode('').ids;
    const table = (await network.embeddings.words.weight.read()) as Float32Array;
    const lexicon = new Lexicon(
      (text) => tokenizer.tokenize(text),
      [open, close],
      table,
      architecture.encoder.hiddenSize,
    );
    return new Resolver(parts, network, lexicon);
  }

  get runtime(): Runtime {
    return this.parts.runtime;
  }

  /** Says whether the last user message is ambiguous, and which objects it means. Checks `conversation` first. */
  async resolve(conversation: unknown): Promise<Answer> {
    const parsed = parseConversation(conversation);
    const [raw] = await this.score([parsed]);
    return decide(parsed.objects, raw);
  }

  /** The raw probabilities for many turns, which must be valid conversations. */
  async score(turns: Conversation[], { signal, onProgress }: ScoreOptions = {}): Promise<RawScores[]> {
    const scores = new Array<RawScores>(turns.length);
    let done = 0;
    for (const group of batches(turns)) {
      signal?.throwIfAborted();
      const results = await this.#scoreBatch(group.map((at) => encodeTurn(turns[at], this.lexicon)));
      for (const [row, at] of group.entries()) scores[at] = results[row];
      done += group.length;
      onProgress?.({ done, total: turns.length });
    }
    return scores;
  }

  /** Frees the weights, and the runtime if the resolver made it. */
  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    this.parts.weights.dispose();
    this.parts.onDispose?.();
  }

  async #scoreBatch(turns: EncodedTurn[]): Promise<RawScores[]> {
    if (this.#disposed) throw new Error('The resolver has been disposed.');
    const { runtime, architecture } = this.parts;
    const values = await runtime.scope(() => {
      const logits = this.network.forward(toBatch(runtime, turns, this.lexicon, architecture.ngramBuckets));
      const ambiguous = mul(add(logits.ambiguous, logits.ambiguousByNgrams), 0.5);
      // One readback for all heads.
      return sigmoid(cat([ambiguous, logits.unclear, reshape(logits.objects, [-1])])).read();
    });
    const stride = longest(turns.map(({ objects }) => objects));
    return turns.map(({ objects }, row) => {
      const [referent, candidate, fit] = objectHeads.map((_, head) =>
        objects.map((_, at) => values[2 * turns.length + (row * stride + at) * objectHeads.length + head]),
      );
      return { ambiguous: values[row], unclear: values[turns.length + row], referent, candidate, fit };
    });
  }
}
