import type { Weights } from '@deixis/models';
import { add, mul, type Tensor } from '@deixis/runtime';
import type { Architecture } from './config.js';
import type { EncodedMessage } from './encode.js';
import { acts, contextOf, Judge, type JudgedMessage, labelCues } from './judge.js';
import { Regression } from './regression.js';

/** Judges SIMMC's ambiguity label twice, by a network and by a regression, and averages the two. */
export class AmbiguityHead {
  private constructor(
    readonly judge: Judge,
    private readonly actModel: Regression,
    private readonly labelModel: Regression,
  ) {}

  static async create(weights: Weights, words: Tensor, { width, ngramBuckets }: Architecture): Promise<AmbiguityHead> {
    const regression = async (name: string, outputs: number): Promise<Regression> =>
      new Regression((await weights.get(name, [ngramBuckets, outputs], 'zeros').read()) as Float32Array, outputs);
    return new AmbiguityHead(
      new Judge(weights.at('judge'), words, width),
      await regression('acts', acts.length),
      await regression('label', 1),
    );
  }

  input({ tokens, earlier }: EncodedMessage): JudgedMessage {
    return { tokens, context: contextOf(earlier, this.actModel) };
  }

  /** Logits, [B]. Call it inside a scope. */
  forward(messages: EncodedMessage[]): Tensor {
    const inputs = messages.map((message) => this.input(message));
    const judged = this.judge.forward(inputs);
    const regressed = messages.map(({ words }, at) => this.labelModel.logits(labelCues(words, inputs[at].context))[0]);
    return mul(add(judged, judged.runtime.tensor(regressed)), 0.5);
  }
}
