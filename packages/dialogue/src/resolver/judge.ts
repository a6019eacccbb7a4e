import { drop, Linear, type Weights } from '@deixis/models';
import { amax, cat, embedding, layerNorm, mul, reshape, sum, type Tensor } from '@deixis/runtime';
import type { Message } from '../conversation.js';
import { type Cue, exchangeCues, messageCues, shownCount } from '../language/cues.js';
import type { Word } from '../language/words.js';
import { hash } from '../random.js';
import { longest, padded } from './batch.js';
import { type Regression, sigmoid } from './regression.js';

/**
 * SIMMC's assistant asks "which one?" after every request for details and never after a request to compare. The two
 * are often worded alike, but each tends to follow different acts, so the previous exchange's act is guessed first.
 */
export const acts = ['ASK:GET', 'REQUEST:COMPARE', 'INFORM:DISAMBIGUATE', 'REQUEST:ADD_TO_CART'] as const;

const CONTEXT = acts.length + 4;
const WINDOW = 3;
/** Makes the few numbers of the context count beside the many words. */
const CONTEXT_SCALE = 3;
/** The length that sums over tokens are divided by. A mean would hide how many objects a message names. */
const TYPICAL_LENGTH = 8;

/** The previous exchange in brief. In excerpts of SIMMC a longer history would give the label away. */
export function contextOf(earlier: Message[], actModel: Regression): number[] {
  const shown = shownCount(earlier);
  return [
    ...actModel.logits(exchangeCues(earlier)).map(sigmoid),
    ...[0, 1, 2, 3].map((count) => Number(count === shown)),
  ];
}

export function labelCues(words: Word[], context: number[]): Cue[] {
  return [...messageCues(words), ...acts.map((act, at): Cue => [hash(act), CONTEXT_SCALE * context[at]])];
}

export interface JudgedMessage {
  tokens: number[];
  context: number[];
}

/** A convolution over the message that judges SIMMC's ambiguity label. It sees no object. */
export class Judge {
  private readonly narrowing: Linear;
  private readonly filters: Linear;
  private readonly message: Linear;
  private readonly logit: Linear;

  constructor(
    weights: Weights,
    private readonly words: Tensor,
    width: number,
  ) {
    const linear = (name: string, from: number, to: number): Linear =>
      new Linear(weights.at(name), from, to, { std: (3 * from) ** -0.5 });
    this.narrowing = linear('narrowing', words.shape[1], width / 2);
    this.filters = linear('filters', (WINDOW * width) / 2, width);
    this.message = linear('message', 2 * width + CONTEXT, width);
    this.logit = linear('logit', width, 1);
  }

  /** Logits, [B]. Call it inside a scope. */
  forward(messages: JudgedMessage[], dropout = 0): Tensor {
    const { runtime } = this.words;
    const thinned = (x: Tensor, p: number): Tensor => drop(x, p, { training: true });
    const rows = messages.map(({ tokens }) => tokens);
    const [B, T] = [rows.length, longest(rows)];
    const ids = (values: number[][], length: number): Tensor =>
      runtime.tensor(new Int32Array(padded(values, length)), [B, length]);
    // Each token's neighbours; the ends repeat, so that padding is never read.
    const windows = rows.map((row, b) =>
      row.flatMap((_, at) => [at - 1, at, at + 1].map((i) => b * T + Math.max(0, Math.min(i, row.length - 1)))),
    );
    const mask = runtime.tensor(
      padded(
        rows.map((row) => row.map(() => 1)),
        T,
      ),
      [B, T, 1],
    );
    const context = runtime.tensor(
      messages.flatMap(({ context }) => context.map((x) => x * CONTEXT_SCALE)),
      [B, CONTEXT],
    );

    const narrowed = thinned(this.narrowing.forward(layerNorm(embedding(ids(rows, T), this.words))), dropout);
    const kept = dropout ? mul(narrowed, thinned(mask, dropout / 2)) : narrowed;
    const neighbours = reshape(embedding(ids(windows, WINDOW * T), reshape(kept, [B * T, -1])), [B, T, -1]);
    const found = mul(this.filters.forward(neighbours, { activation: 'relu' }), mask);
    const pooled = cat([amax(found, { dim: 1 }), mul(sum(found, { dim: 1 }), 1 / TYPICAL_LENGTH)], { dim: 1 });
    const judged = this.message.forward(cat([thinned(pooled, 1.5 * dropout), context], { dim: 1 }), {
      activation: 'gelu',
    });
    return reshape(this.logit.forward(judged), [-1]);
  }
}
