const EMBEDDING_GAINS: Record<string, number> = { word: 4, position: 0.1 };
const DIAGONALS: Record<string, number> = { query: 1.4, key: 1.4, value: 1, dense: -0.85 };

/**
 * Changes random weights so that the first layer notices repeats. A token attends to its own copies and subtracts
 * them, so what remains says whether the other segment has it too. That is how an object's id and words meet the
 * dialogue's: BERT can do it already, and a small random model does not find it in thousands of steps.
 */
export function startMatching(name: string, values: Float32Array, [, width]: readonly number[]): void {
  const gain = EMBEDDING_GAINS[/(\w+)_embeddings\.weight$/.exec(name)?.[1] ?? ''];
  const diagonal = DIAGONALS[/encoder\.layer\.0\.attention\.\w+\.(\w+)\.weight$/.exec(name)?.[1] ?? ''];
  if (gain) values.set(values.map((value) => value * gain));
  if (diagonal) values.set(values.map((_, at) => (at % (width + 1) ? 0 : diagonal)));
}

/** Keeps that start from being unlearnt. */
export const frozenMatching = { match: 'encoder\\.layer\\.0\\.attention\\.self\\.(query|key)', lr: 0 };
