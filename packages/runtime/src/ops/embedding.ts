import { embeddingBackwardKernel, embeddingKernel } from '@deixis/kernels';
import { record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkIndices, checkType, show } from './checks.js';
import { formatOf } from './weights.js';

/** The rows of `table` that `ids` names. The row `paddingIdx` gets no gradient. */
export function embedding(ids: Tensor, table: Tensor, { paddingIdx }: { paddingIdx?: number } = {}): Tensor<'f32'> {
  const { runtime } = table;
  checkType('embedding', 'i32', ids);
  const format = formatOf('embedding', table);
  if (table.shape.length !== 2) throw new RangeError(`embedding: the table ${show(table.shape)} is not a matrix`);
  const [rows, columns] = table.shape;
  checkIndices('embedding', ids, rows);
  const paddingRow = paddingIdx !== undefined && paddingIdx < 0 ? paddingIdx + rows : paddingIdx;
  const problem = { tokens: ids.size, rows, columns, format, paddingRow };
  const out = runtime.empty([...ids.shape, columns]);
  runtime.launch(embeddingKernel, problem, { ids, table, out });
  return record(out, [table], [ids], (gradOut) => {
    const gradTable = runtime.empty(table.shape);
    runtime.launch(embeddingBackwardKernel, problem, { ids, gradOut, gradTable });
    return [gradTable];
  });
}
