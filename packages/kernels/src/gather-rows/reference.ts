import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { GatherRowsProblem } from './plan.js';

export function gatherRowsReference(problem: GatherRowsProblem, { x, indices }: Values): Outputs {
  const { rows, picks, columns, keepSources } = problem;
  const sources = Int32Array.from(indices, (index, pick) =>
    index >= 0 && index < rows ? Math.floor(pick / picks) * rows + index : -1,
  );
  const out = tabulate(sources.length * columns, (i) => {
    const pick = Math.floor(i / columns);
    if (sources[pick] >= 0) return x[sources[pick] * columns + (i % columns)];
    return indices[pick] === -1 ? 0 : Number.NaN;
  });
  return keepSources ? { out, sources } : { out };
}
