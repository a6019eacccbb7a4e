import type { ModelConfig } from '../architectures/config.js';

export interface LabelScore {
  label: string;
  /** A softmax over the labels; a sigmoid for one label or a multi-label model; the logit itself for regression. */
  score: number;
  logit: number;
}

function scoresOf(logits: number[], problem: unknown): number[] {
  if (problem === 'regression') return logits;
  if (problem === 'multi_label_classification' || logits.length === 1)
    return logits.map((logit) => 1 / (1 + Math.exp(-logit)));
  const largest = logits.reduce((a, b) => Math.max(a, b));
  const weights = logits.map((logit) => Math.exp(logit - largest));
  const total = weights.reduce((a, b) => a + b);
  return weights.map((weight) => weight / total);
}

/** Every label, best first. */
export function rankLabels(logits: ArrayLike<number>, labels: readonly string[], config: ModelConfig): LabelScore[] {
  return scoresOf(Array.from(logits), config.problem_type)
    .map((score, id) => ({ label: labels[id], score, logit: logits[id] }))
    .sort((a, b) => b.logit - a.logit);
}
