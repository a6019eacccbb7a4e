import { type Weights, wordPieceTokenizer } from '@deixis/models';
import { cat, type Runtime, reshape, sigmoid } from '@deixis/runtime';
import { type Conversation, isDescribed, parseConversation } from '../conversation.js';
import { Lexicon } from '../language/lexicon.js';
import { type PictureOptions, Sight } from '../picture/sight.js';
import { AmbiguityHead } from './ambiguity.js';
import { longest, toBatch } from './batch.js';
import type { Architecture } from './config.js';
import { type Answer, decide, type RawScores } from './decide.js';
import { type EncodedObject, type EncodedTurn, encodeTurn } from './encode.js';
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
/** More than any scene in training has. */
const OBJECTS_COMPARED = 160;

/** Objects attend to one another within a group, so that cost grows no faster than the scene. The likeliest go first. */
function groupsOf(objects: EncodedObject[]): number[][] {
  const order = [...objects.keys()];
  if (order.length <= OBJECTS_COMPARED) return [order];
  order.sort((a, b) => objects[b].promise - objects[a].promise);
  const count = Math.ceil(order.length / OBJECTS_COMPARED);
  const edge = (group: number): number => Math.ceil((group * order.length) / count);
  return Array.from({ length: count }, (_, group) => order.slice(edge(group), edge(group + 1)));
}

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
  readonly #sight: Sight;
  #disposed = false;

  private constructor(
    readonly parts: ResolverParts,
    readonly network: ResolverNetwork,
    readonly ambiguity: AmbiguityHead,
    readonly lexicon: Lexicon,
  ) {
    this.#sight = new Sight(parts.runtime);
  }

  static async create(parts: ResolverParts): Promise<Resolver> {
    const { weights, architecture, vocabulary } = parts;
    const network = new ResolverNetwork(weights, architecture, vocabulary.length);
    const words = network.embeddings.words.weight;
    const [table, ambiguity, tokenizer] = await Promise.all([
      words.read() as Promise<Float32Array>,
      AmbiguityHead.create(weights.at('ambiguity'), words, architecture),
      // It is built while the GPU is being read.
      parts.runtime.flush().then(() => wordPieceTokenizer(vocabulary)),
    ]);
    const [open, close] = tokenizer.encode('').ids;
    const lexicon = new Lexicon(
      (text) => tokenizer.tokenize(text),
      [open, close],
      table,
      architecture.encoder.hiddenSize,
    );
    return new Resolver(parts, network, ambiguity, lexicon);
  }

  get runtime(): Runtime {
    return this.parts.runtime;
  }

  /**
   * Says whether the last user message is ambiguous, and which objects it means. Checks `conversation` first.
   * Its picture is looked at only if it lists no objects, or has some with a box and no description.
   */
  async resolve(conversation: unknown, options: PictureOptions = {}): Promise<Answer> {
    const parsed = parseConversation(conversation);
    const seen = isDescribed(parsed) ? undefined : await this.#sight.see(parsed, options);
    const objects = seen ?? parsed.objects ?? [];
    options.signal?.throwIfAborted();
    const turn = encodeTurn({ objects, messages: parsed.messages }, this.lexicon);
    // The answer has no use for SIMMC's ambiguity label, and its head has shaders of its own to compile.
    const [raw] = await this.#scoreBatch([turn], { withLabel: false });
    return { ...decide(objects, raw), ...(seen && { objects }) };
  }

  /** The raw probabilities for many turns, which must be valid conversations. */
  async score(turns: Conversation[], { signal, onProgress }: ScoreOptions = {}): Promise<RawScores[]> {
    const scores = new Array<RawScores>(turns.length);
    let done = 0;
    const run = async (group: number[]): Promise<void> => {
      signal?.throwIfAborted();
      const encoded = group.map((at) => encodeTurn(turns[at], this.lexicon));
      const results = await this.#scoreBatch(encoded, { withLabel: true });
      for (const [row, at] of group.entries()) scores[at] = results[row];
      done += group.length;
      onProgress?.({ done, total: turns.length });
    };
    // Two take turns, so that one batch is encoded while the GPU runs the other.
    const waiting = batches(turns);
    const work = async (): Promise<void> => {
      for (let group = waiting.shift(); group; group = waiting.shift()) await run(group);
    };
    await Promise.all([work(), work()]).finally(() => waiting.splice(0));
    return scores;
  }

  /** Frees the weights, and the runtime if the resolver made it. */
  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    this.#sight.dispose();
    this.parts.weights.dispose();
    this.parts.onDispose?.();
  }

  /** Without `withLabel`, `ambiguous` is one half. */
  async #scoreBatch(turns: EncodedTurn[], { withLabel }: { withLabel: boolean }): Promise<RawScores[]> {
    if (this.#disposed) throw new Error('The resolver has been disposed.');
    const { runtime, network, lexicon } = this;
    const groups = turns.map(({ objects }) => groupsOf(objects));
    const rows = turns.flatMap((turn, at) =>
      groups[at].map((group) => ({ ...turn, objects: group.map((index) => turn.objects[index]) })),
    );
    const values = await runtime.scope(() => {
      const logits = network.forward(toBatch(runtime, rows, lexicon));
      const ambiguous = withLabel ? this.ambiguity.forward(rows) : runtime.tensor(rows.map(() => 0));
      // One readback for all heads.
      return sigmoid(cat([ambiguous, logits.unclear, reshape(logits.objects, [-1])])).read();
    });
    const stride = longest(rows.map(({ objects }) => objects));
    let next = 0;
    return turns.map(({ objects }, turn) => {
      const first = next;
      next += groups[turn].length;
      const [referent, candidate, fit] = objectHeads.map((_, head) => {
        const scores = new Array<number>(objects.length);
        for (const [row, group] of groups[turn].entries()) {
          for (const [at, index] of group.entries())
            scores[index] = values[2 * rows.length + ((first + row) * stride + at) * objectHeads.length + head];
        }
        return scores;
      });
      return { ambiguous: values[first], unclear: values[rows.length + first], referent, candidate, fit };
    });
  }
}
