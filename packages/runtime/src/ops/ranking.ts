import { embeddingBackwardKernel, gatherRowsKernel, sizeOf, topkKernel } from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import { checkUnpacked, type DType, type Tensor } from '../tensor.js';
import { checkIndices, checkType, sameShape, show } from './checks.js';

/**
 * [...batch, picks, ...rest] from `x` [...batch, rows, ...rest] and `indices` [...batch, picks].
 * The index −1, with which `nms` pads, gives zeros.
 */
export function gatherRows<Type extends DType>(x: Tensor<Type>, indices: Tensor): Tensor<Type> {
  checkUnpacked('gatherRows', x);
  checkType('gatherRows', 'i32', indices);
  const dim = indices.shape.length - 1;
  if (dim < 0 || dim >= x.shape.length || !sameShape(x.shape.slice(0, dim), indices.shape.slice(0, dim)))
    throw new RangeError(`gatherRows: the indices ${show(indices.shape)} do not fit the batch of ${show(x.shape)}`);
  const [batch, rows, picks] = [sizeOf(x.shape.slice(0, dim)), x.shape[dim], indices.shape[dim]];
  const columns = sizeOf(x.shape.slice(dim + 1));
  checkIndices('gatherRows', indices, rows, -1);

  const { runtime } = x;
  return runtime.scope(() => {
    const out = runtime.empty(x.shape.with(dim, picks), x.dtype);
    const sources = needsGradient(x) ? runtime.empty(indices.shape, 'i32') : undefined;
    const problem = { batch, rows, picks, columns, keepSources: !!sources };
    runtime.launch(gatherRowsKernel, problem, { x, indices, out, sources });
    return record(out, [x], [sources], (gradOut) => {
      const gradTable = runtime.empty(x.shape);
      const lookup = { tokens: batch * picks, rows: batch * rows, columns };
      runtime.launch(embeddingBackwardKernel, lookup, { ids: sources, gradOut, gradTable });
      return [gradTable];
    });
  });
}

/** The `k` largest along the last dimension, best first. NaN is the largest, and of equals the earliest is first. */
export function topk(x: Tensor, k: number): { values: Tensor<'f32'>; indices: Tensor<'i32'> } {
  checkType('topk', 'f32', x);
  const columns = x.shape.at(-1) ?? -1;
  if (!Number.isInteger(k) || k < 0 || k > columns)
    throw new RangeError(`topk: cannot take ${k} along the last dimension of ${show(x.shape)}`);
  const { runtime } = x;
  const shape = x.shape.with(-1, k);
  return runtime.scope(() => {
    const [values, indices] = [runtime.empty(shape), runtime.empty(shape, 'i32')];
    runtime.launch(topkKernel, { rows: sizeOf(shape.slice(0, -1)), columns, k }, { x, values, indices });
    return { values: needsGradient(x) ? gatherRows(x as Tensor<'f32'>, indices) : values, indices };
  });
}
