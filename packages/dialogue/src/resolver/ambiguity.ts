import { Linear, type Weights } from '@deixis/models';
import { reshape, type Tensor } from '@deixis/runtime';
import { ngramCues, textsOf } from '../language/cues.js';
import type { Architecture } from './config.js';
import { type EncodedMessage, type EncodedTurn, EXCHANGE_FEATURES } from './encode.js';
import { acts, contextOf, Judge, type JudgedMessage, labelCues } from './judge.js';
import { Regression } from './regression.js';

/** Judges SIMMC's ambiguity label twice, by a network and by a regression. The two logits are averaged. */
export interface AmbiguityHead {
  /** `message` is the language stream's summary, [B, 1, W]. Call it inside a scope. */
  forward(turns: EncodedTurn[], message: Tensor): { network: Tensor; regression: number[] };
}

async function regression(weights: Weights, name: string, buckets: number, outputs: number): Promise<Regression> {
  return new Regression((await weights.get(name, [buckets, outputs], 'zeros').read()) as Float32Array, outputs);
}

export class ActAwareHead implements AmbiguityHead {
  private constructor(
    readonly judge: Judge,
    private readonly actModel: Regression,
    private readonly labelModel: Regression,
  ) {}

  static async create(weights: Weights, words: Tensor, { width, ngramBuckets }: Architecture): Promise<ActAwareHead> {
    return new ActAwareHead(
      new Judge(weights.at('judge'), words, width),
      await regression(weights, 'acts', ngramBuckets, acts.length),
      await regression(weights, 'ngrams', ngramBuckets, 1),
    );
  }

  input({ tokens, earlier }: EncodedMessage): JudgedMessage {
    return { tokens, context: contextOf(earlier, this.actModel) };
  }

  forward(turns: EncodedTurn[]): ReturnType<AmbiguityHead['forward']> {
    const inputs = turns.map((turn) => this.input(turn));
    return {
      network: this.judge.forward(inputs),
      regression: turns.map(({ words }, at) => this.labelModel.logits(labelCues(words, inputs[at].context))[0]),
    };
  }
}

/** The head of version 1 folders, which reads the language stream. */
export async function firstVersionHead(
  weights: Weights,
  { width, ngramBuckets }: Architecture,
): Promise<AmbiguityHead> {
  const exchange = new Linear(weights.at('ambiguity.exchange'), EXCHANGE_FEATURES, width);
  const hidden = new Linear(weights.at('ambiguity.message'), width, width);
  const logit = new Linear(weights.at('ambiguity.logit'), width, 1);
  const ngrams = await regression(weights, 'ngrams', ngramBuckets, 1);
  return {
    forward(turns, message) {
      const facts = message.runtime.tensor(
        turns.flatMap((turn) => turn.exchange),
        [turns.length, 1, EXCHANGE_FEATURES],
      );
      const judged = hidden.forward(exchange.forward(facts, { residual: message }), { activation: 'gelu' });
      return {
        network: reshape(logit.forward(judged), [-1]),
        regression: turns.map(({ words }) => ngrams.logits(ngramCues(textsOf(words), 3))[0]),
      };
    },
  };
}
