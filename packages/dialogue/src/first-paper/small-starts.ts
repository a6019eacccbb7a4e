// A pretrained model can already match and copy tokens. A small random one does not learn that in the steps that a CPU
// allows, so its first attention layer is given a start.

const WORD_GAIN = 4;
const POSITION_GAIN = 0.1;

function scale(values: Float32Array, gain: number): void {
  values.set(values.map((value) => value * gain));
}

/** Makes the last square of a matrix `gain` times the identity. */
function setDiagonal(values: Float32Array, [rows, columns]: readonly number[], gain: number): void {
  for (let row = 0; row < rows; row++) {
    const end = (row + 1) * columns;
    values.fill(0, end - rows, end);
    values[end - rows + row] = gain;
  }
}

/**
 * For the coreference model. A token attends to its own repeats and subtracts them, so what remains says whether the
 * other segment has it too: whether the dialogue has the object's id, colour or type.
 */
export function startMatching(name: string, values: Float32Array, shape: readonly number[]): void {
  const diagonals: Record<string, number> = { query: 1.4, key: 1.4, value: 1, dense: -0.85 };
  const [, projection] = /encoder\.layer\.0\.attention\.\w+\.(\w+)\.weight$/.exec(name) ?? [];
  if (projection in diagonals) setDiagonal(values, shape, diagonals[projection]);
  if (name.endsWith('word_embeddings.weight')) scale(values, WORD_GAIN);
  if (name.endsWith('position_embeddings.weight')) scale(values, POSITION_GAIN);
}

/** Keeps that start from being unlearnt. */
export const frozenMatching = { match: 'encoder\\.layer\\.0\\.attention\\.self\\.(query|key)', lr: 0 };

/** For GPT-2. Values pass unchanged to the tied output table, so a token that is attended to becomes likelier. */
export function startCopying(name: string, values: Float32Array, shape: readonly number[]): void {
  if (name.endsWith('h.0.attn.c_attn.weight')) setDiagonal(values, shape, 1);
  if (name.endsWith('h.0.attn.c_proj.weight')) setDiagonal(values, shape, 2);
  if (name.endsWith('wte.weight')) scale(values, WORD_GAIN);
}
