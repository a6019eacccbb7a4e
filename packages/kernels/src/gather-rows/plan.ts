import { threadPerPack } from '../common/flat.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { packWidth } from '../core/shape.js';
import * as shaders from '../generated/gather-rows.js';

/** `out` [batch, picks, columns] holds the rows of `x` [batch, rows, columns] that `indices` [batch, picks] names. */
export interface GatherRowsProblem {
  batch: number;
  rows: number;
  picks: number;
  columns: number;
  /** Also writes `sources`, which counts the rows across the batch: the ids for `embeddingBackward`. */
  keepSources?: boolean;
}

function planGather({ batch, rows, picks, columns, keepSources = false }: GatherRowsProblem): Plan {
  const width = packWidth(columns);
  const { options, workgroups } = threadPerPack(batch * picks * columns, width);
  const gather = launch(shaders.gather, {
    options: { ...options, SOURCES: keepSources },
    params: { batch, rows, picks, packsPerRow: columns / width },
    operands: { sources: keepSources },
    workgroups,
  });
  return { launches: [gather] };
}

export const gatherRowsKernel: Kernel<GatherRowsProblem> = {
  name: 'gatherRows',
  variants: { 'thread-per-pack': { plan: planGather } },
};
