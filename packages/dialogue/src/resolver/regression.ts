import type { Cue } from '../language/cues.js';
import { Random } from '../random.js';

export const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));

export interface Case {
  cues: Cue[];
  /** One for each output. */
  labels: boolean[];
}

const EPOCHS = 12;
const RATE = 0.05;

/** Logistic regressions over hashed cues. A few hundred sums a turn are not worth a dispatch, so they run on the CPU. */
export class Regression {
  /** `table` is [buckets, outputs]. */
  constructor(
    readonly table: Float32Array,
    readonly outputs: number,
  ) {}

  /** Minimises the summed loss plus `penalty` times half the squared weights, by stochastic descent. */
  static fit(cases: Case[], options: { buckets: number; outputs: number; penalty: number; seed: number }): Regression {
    const { buckets, outputs, penalty, seed } = options;
    const table = new Float32Array(buckets * outputs);
    const model = new Regression(table, outputs);
    const random = new Random(seed);
    for (let epoch = 0; epoch < EPOCHS; epoch++) {
      const rate = RATE * (1 - epoch / EPOCHS) ** 2;
      const shrink = Math.exp(-rate * penalty);
      for (let i = 0; i < table.length; i++) table[i] *= shrink;
      for (const { cues, labels } of random.shuffled(cases)) {
        const steps = model.logits(cues).map((logit, output) => rate * (Number(labels[output]) - sigmoid(logit)));
        for (const [hash, value] of cues) {
          const row = (hash % buckets) * outputs;
          for (let output = 0; output < outputs; output++) table[row + output] += steps[output] * value;
        }
      }
    }
    return model;
  }

  logits(cues: Cue[]): number[] {
    const { table, outputs } = this;
    const buckets = table.length / outputs;
    const sums = new Array<number>(outputs).fill(0);
    for (const [hash, value] of cues) {
      const row = (hash % buckets) * outputs;
      for (let output = 0; output < outputs; output++) sums[output] += value * table[row + output];
    }
    return sums;
  }
}
