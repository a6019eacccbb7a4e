import type { PerObjectLxmert, Tokenizer } from '@deixis/models';
import { binaryCrossEntropyWithLogits, type Runtime, sigmoid, type Tensor } from '@deixis/runtime';
import { slices } from '../loop/order.js';
import type { ScoreOptions } from '../resolver/resolver.js';
import type { CoreferenceInputs } from './objects.js';
import { type Question, type Row, rowMaker, uploadRows } from './sentences.js';

export interface Answered extends Question {
  referents: number[];
}

/** Bounds a batch's memory: its tokens times the model's width. */
const BATCH_VALUES = 2 ** 21;
const TURNS_SORTED_TOGETHER = 256;

/** Asks the per-object model about whole turns. */
export class CoreferenceModel {
  private readonly rowsOf: (question: Question) => Row[];

  constructor(
    private readonly runtime: Runtime,
    readonly model: PerObjectLxmert,
    private readonly tokenizer: Tokenizer,
    private readonly inputs: CoreferenceInputs,
  ) {
    this.rowsOf = rowMaker(tokenizer, inputs);
  }

  /** The mean over each turn's objects, then over the turns. */
  loss(turns: Answered[]): Tensor {
    const each = (value: (turn: Answered, id: number) => number): Tensor =>
      this.runtime.tensor(turns.flatMap((turn) => turn.objects.map(({ id }) => value(turn, id))));
    const targets = each(({ referents }, id) => Number(referents.includes(id)));
    const weight = each(({ objects }) => 1 / (objects.length * turns.length));
    return binaryCrossEntropyWithLogits(this.logits(turns.flatMap(this.rowsOf), true), targets, {
      weight,
      reduction: 'sum',
    });
  }

  /** For each question, the probability of each of its objects. */
  async probabilities(questions: Question[], { signal, onProgress }: ScoreOptions): Promise<number[][]> {
    const batchSize = Math.ceil(BATCH_VALUES / this.inputs.maxLength / this.model.embeddings.config.hiddenSize);
    const answers: number[][] = [];
    for (const some of slices(questions, TURNS_SORTED_TOGETHER)) {
      const turns = some.map(this.rowsOf);
      const found = new Map<Row, number>();
      const byLength = turns.flat().sort((a, b) => b.encoding.ids.length - a.encoding.ids.length);
      for (const rows of slices(byLength, batchSize)) {
        signal?.throwIfAborted();
        const values = await this.runtime.scope(() => sigmoid(this.logits(rows, false)).read());
        for (const [at, row] of rows.entries()) found.set(row, values[at]);
      }
      answers.push(...turns.map((rows) => rows.map((row) => found.get(row) as number)));
      onProgress?.({ done: answers.length, total: questions.length });
    }
    return answers;
  }

  private logits(rows: Row[], training: boolean): Tensor {
    const featureSize = Number(this.model.config.visual_feat_dim ?? 2048);
    return this.model.forward(uploadRows(this.runtime, rows, this.tokenizer.padId, featureSize), { training }).logits;
  }
}

export function idsAbove(threshold: number, { objects }: Question, probabilities: number[]): number[] {
  return objects.filter((_, at) => probabilities[at] > threshold).map(({ id }) => id);
}
