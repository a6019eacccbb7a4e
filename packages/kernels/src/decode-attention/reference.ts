import { type Outputs, sumOver, tabulate, type Values } from '../testing/suite.js';
import type { DecodeAttentionProblem } from './plan.js';

export function decodeAttentionReference(problem: DecodeAttentionProblem, { qkv, cache, keyMask }: Values): Outputs {
  const { batch, heads, tokens, past, capacity, headSize, scale = 1 / Math.sqrt(headSize), masked } = problem;
  const width = heads * headSize;
  const out = new Float64Array(batch * tokens * width);
  for (let token = 0; token < batch * tokens; token++) {
    const sequence = Math.floor(token / tokens);
    const seen = tabulate(past + (token % tokens) + 1, (key) => key).filter(
      (key) => !masked || keyMask[sequence * (past + tokens) + key],
    );
    for (let head = 0; head < width; head += headSize) {
      const starts = seen.map((key) => (sequence * capacity + key) * 2 * width + head);
      const scores = starts.map(
        (start) => scale * sumOver(headSize, (d) => qkv[token * 3 * width + head + d] * cache[start + d]),
      );
      const highest = Math.max(...scores);
      const weights = scores.map((score) => Math.exp(score - highest));
      const total = sumOver(seen.length, (i) => weights[i]);
      for (let d = 0; d < headSize; d++) {
        out[token * width + head + d] = sumOver(
          seen.length,
          (i) => (weights[i] / total) * cache[starts[i] + width + d],
        );
      }
    }
  }
  return { out };
}
