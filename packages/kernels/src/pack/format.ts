/**
 * How a matrix's rows are stored. `f16` is two values to a word. `q8` is four signed bytes to a word, and then one
 * word with the row's f32 scale. Either needs a multiple of 4 columns, and neither needs a device feature.
 */
export type WeightFormat = 'f32' | 'f16' | 'q8';

export function wordsPerRow(format: WeightFormat, columns: number): number {
  return format === 'q8' ? columns / 4 + 1 : format === 'f16' ? columns / 2 : columns;
}
