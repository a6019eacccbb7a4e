import { dropoutFactor } from '../dropout/reference.js';
import { type Outputs, sumOver, tabulate, type Values } from '../testing/suite.js';
import type { AttentionProblem } from './plan.js';

const LOWEST_FLOAT = Math.fround(-3.4028234e38);

/** One query of one head, with its softmax written out. */
interface Row {
  index: number;
  queryStart: number;
  keyStarts: Float64Array;
  probabilities: Float64Array;
  /** Dropout's factor for each key. */
  kept: Float64Array;
  statistics: number[];
}

function scaleOf({ scale, headSize }: AttentionProblem): number {
  return scale ?? 1 / Math.sqrt(headSize);
}

function separated({ fused, heads, headSize }: AttentionProblem, inputs: Values): Values {
  if (!fused) return inputs;
  const [q, k, v] = [0, 1, 2].map((part) =>
    Float64Array.from(inputs.q).filter((_, i) => Math.floor(i / (heads * headSize)) % 3 === part),
  );
  return { ...inputs, q, k, v };
}

function* rowsOf(problem: AttentionProblem, { q, k, keyMask }: Values): Generator<Row> {
  const { batch, heads, queries, keys, headSize, maskRows, causal, dropout } = problem;
  for (let index = 0; index < batch * heads * queries; index++) {
    const [matrix, head, query] = [
      Math.floor(index / (heads * queries)),
      Math.floor(index / queries) % heads,
      index % queries,
    ];
    const queryStart = ((matrix * queries + query) * heads + head) * headSize;
    const keyStarts = tabulate(keys, (key) => ((matrix * keys + key) * heads + head) * headSize);
    const scores = keyStarts.map((start, key) => {
      const masked = maskRows !== undefined && !keyMask[Math.floor((matrix * maskRows) / batch) * keys + key];
      if (masked || (causal && key > query)) return Number.NEGATIVE_INFINITY;
      return scaleOf(problem) * sumOver(headSize, (d) => q[queryStart + d] * k[start + d]);
    });
    const highest = scores.reduce((a, b) => Math.max(a, b), LOWEST_FLOAT);
    const total = sumOver(keys, (key) => Math.exp(scores[key] - highest));
    const inverse = total && 1 / total;
    const probabilities = scores.map((score) => Math.exp(score - highest) * inverse);
    const kept = tabulate(keys, (key) => (dropout ? dropoutFactor(index * keys + key, dropout) : 1));
    yield { index, queryStart, keyStarts, probabilities, kept, statistics: [highest, inverse, 0, 0] };
  }
}

export function attentionReference(problem: AttentionProblem, given: Values): Outputs {
  const inputs = separated(problem, given);
  const { batch, heads, queries, keys, headSize } = problem;
  const out = new Float64Array(inputs.q.length);
  const statistics = new Float64Array(batch * heads * queries * 4);
  for (const row of rowsOf(problem, inputs)) {
    statistics.set(row.statistics, 4 * row.index);
    for (let d = 0; d < headSize; d++) {
      out[row.queryStart + d] = sumOver(
        keys,
        (key) => row.probabilities[key] * row.kept[key] * inputs.v[row.keyStarts[key] + d],
      );
    }
  }
  return problem.keepStatistics ? { out, statistics } : { out };
}

export function attentionBackwardReference(problem: AttentionProblem, given: Values): Outputs {
  const inputs = separated(problem, given);
  const { q, k, v, gradOut } = inputs;
  const [gradQ, gradK, gradV] = [q, k, v].map(({ length }) => new Float64Array(length));
  for (const { queryStart, keyStarts, probabilities, kept } of rowsOf(problem, inputs)) {
    const gradProbabilities = keyStarts.map(
      (start, key) => kept[key] * sumOver(problem.headSize, (d) => gradOut[queryStart + d] * v[start + d]),
    );
    const expectation = sumOver(problem.keys, (key) => probabilities[key] * gradProbabilities[key]);
    keyStarts.forEach((start, key) => {
      const gradProduct = scaleOf(problem) * probabilities[key] * (gradProbabilities[key] - expectation);
      for (let d = 0; d < problem.headSize; d++) {
        gradQ[queryStart + d] += gradProduct * k[start + d];
        gradK[start + d] += gradProduct * q[queryStart + d];
        gradV[start + d] += probabilities[key] * kept[key] * gradOut[queryStart + d];
      }
    });
  }
  return { gradQ, gradK, gradV };
}
