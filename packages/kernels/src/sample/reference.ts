import { scramble } from '../testing/random.js';
import { type Outputs, sumOver, tabulate, type Values } from '../testing/suite.js';
import type { SampleProblem } from './plan.js';

function firstLargest(values: Float64Array): number {
  const notANumber = values.findIndex(Number.isNaN);
  return notANumber >= 0 ? notANumber : values.indexOf(values.reduce((a, b) => Math.max(a, b)));
}

/** The smallest logit that top-k and then top-p leave, by sorting. */
function smallestKept(
  logits: Float64Array,
  { temperature = 1, topK = logits.length, topP = 1 }: SampleProblem,
): number {
  const sorted = logits.toSorted().reverse();
  const kept = sorted.filter((logit) => logit >= sorted[Math.min(topK, sorted.length) - 1]);
  const weights = kept.map((logit) => Math.exp((logit - kept[0]) / temperature));
  let needed = topP * sumOver(kept.length, (i) => weights[i]);
  for (const [i, weight] of weights.entries()) {
    needed -= weight;
    if (needed <= 0) return kept[i];
  }
  return kept[kept.length - 1];
}

export function sampleReference(problem: SampleProblem, { x }: Values): Outputs {
  const { rows, columns, temperature = 0, seed = 0, step = 0 } = problem;
  const noise = (position: number): number => {
    const uniform = (scramble(scramble(scramble(position) + seed) + step) + 0.5) / 2 ** 32;
    return -Math.log(-Math.log1p(-uniform));
  };
  const out = Int32Array.from({ length: rows }, (_, row) => {
    const logits = tabulate(columns, (i) => x[row * columns + i]);
    if (temperature === 0) return firstLargest(logits);
    const lowest = smallestKept(logits, problem);
    return firstLargest(
      logits.map((logit, i) => (logit < lowest ? -Infinity : logit / temperature + noise(row * columns + i))),
    );
  });
  return { out };
}
