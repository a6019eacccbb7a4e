import { threadPerPack } from '../common/flat.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { axesParam, ceilDiv, mergeAxes, packWidth, type Shape, sizeOf, stridesOf } from '../core/shape.js';
import * as shaders from '../generated/copy.js';
import { chooseCopy } from '../selection.js';

/** Where the elements of a shape lie in a buffer. */
export interface View {
  strides: Shape;
  offset?: number;
}

/** Every layout change: copies a view of `x` to a view of `out`. A view that is left out is dense. */
export interface CopyProblem {
  shape: Shape;
  from?: View;
  to?: View;
}

function planStrided({ shape, from, to }: CopyProblem): Plan {
  const [sourceOffset, outOffset] = [from?.offset ?? 0, to?.offset ?? 0];
  const axes = mergeAxes(shape, [from?.strides ?? stridesOf(shape), to?.strides ?? stridesOf(shape)]);
  const [inner, ...outer] = axes;
  const contiguous = inner.strides.every((stride) => stride === 1);
  const width = contiguous
    ? packWidth(inner.length, sourceOffset, outOffset, ...outer.flatMap((axis) => axis.strides))
    : 1;
  const { options, packs, workgroups } = threadPerPack(sizeOf(shape), width);
  const params = { packs, sourceOffset, outOffset, axes: axesParam(axes, width) };
  return { launches: [launch(shaders.strided, { options: { ...options, RANK: axes.length }, params, workgroups })] };
}

/** The sizes, if the copy only swaps the last two dimensions of dense matrices that fill much of a tile. */
function asTranspose({ shape, from, to }: CopyProblem): { batch: number; rows: number; columns: number } | undefined {
  if (!from || from.offset || to) return undefined;
  const [rows, columns, batch, ...more] = mergeAxes(shape, [from.strides]);
  if (more.length > 0 || columns?.strides[0] !== 1 || rows.strides[0] !== columns.length) return undefined;
  if (Math.min(rows.length, columns.length) < 16) return undefined;
  if (batch && batch.strides[0] !== rows.length * columns.length) return undefined;
  return { batch: batch?.length ?? 1, rows: rows.length, columns: columns.length };
}

function planTranspose(problem: CopyProblem): Plan {
  const params = asTranspose(problem);
  if (!params) throw new Error('This copy is not a transpose');
  const workgroups = params.batch * ceilDiv(params.rows, 32) * ceilDiv(params.columns, 32);
  return { launches: [launch(shaders.tiledTranspose, { params, workgroups })] };
}

export const copyKernel: Kernel<CopyProblem> = {
  name: 'copy',
  choose: (problem, target) => chooseCopy(asTranspose(problem) !== undefined, target),
  variants: {
    strided: { plan: planStrided },
    'tiled-transpose': { supports: (problem) => asTranspose(problem) !== undefined, plan: planTranspose },
  },
};
