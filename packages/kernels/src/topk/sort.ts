/** The sort behind top-k and NMS: short sorted runs, then merges that drop whatever ranks too low. */
import { type Launch, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import * as shaders from '../generated/topk.js';

export interface SortGeometry {
  run: number;
  fanIn: number;
}

/** Few dispatches, for a GPU. */
export const WIDE_SORT: SortGeometry = { run: 256, fanIn: 16 };
/** Few loads, for a software adapter. */
export const NARROW_SORT: SortGeometry = { run: 16, fanIn: 4 };

export interface Sort {
  rows: number;
  length: number;
  /** At least 1. */
  keep: number;
  /** The launch of a shader built on first-runs.wgsl, which writes to the operand `runs`. */
  first(params: Record<'rows' | 'length' | 'runs' | 'capacity', number>, runs: string, workgroups: number): Launch;
  /** The scratch buffer that takes each row's one run; or the length of the rows of `x`, to write `values` and `indices`. */
  result: { scratch: string } | { columns: number };
}

export function planSort({ rows, length, keep, first, result }: Sort, { run, fanIn }: SortGeometry): Required<Plan> {
  const scratch: Record<string, number> = {};
  const into = 'scratch' in result ? result.scratch : undefined;
  function bufferFor(runs: number, capacity: number, other?: string): string {
    const name = runs === 1 && into ? into : other === 'ping' ? 'pong' : 'ping';
    scratch[name] = Math.max(scratch[name] ?? 0, 8 * rows * runs * (capacity + 1));
    return name;
  }

  let runs = Math.max(1, ceilDiv(length, run));
  let capacity = Math.min(run, keep);
  let sorted = bufferFor(runs, capacity);
  const launches = [first({ rows, length, runs, capacity }, sorted, rows * runs)];
  for (let done = sorted === into; !done; done = runs === 1) {
    const [mergedRuns, mergedCapacity] = [ceilDiv(runs, fanIn), Math.min(capacity * fanIn, keep)];
    const LAST = mergedRuns === 1 && !into;
    const merged = LAST ? '' : bufferFor(mergedRuns, mergedCapacity, sorted);
    launches.push(
      launch(shaders.merge, {
        options: { LAST },
        params: { rows, runs, capacity, fanIn, mergedCapacity, columns: 'columns' in result ? result.columns : 0 },
        operands: { runs: sorted, merged: !LAST && merged, x: LAST, values: LAST, indices: LAST },
        workgroups: ceilDiv(rows * runs * capacity, 64),
      }),
    );
    [runs, capacity, sorted] = [mergedRuns, mergedCapacity, merged];
  }
  return { launches, scratch };
}
