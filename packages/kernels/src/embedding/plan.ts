import { threadPerPack } from '../common/flat.js';
import { type Kernel, type Launch, launch, type Plan } from '../core/plan.js';
import { ceilDiv, packWidth } from '../core/shape.js';
import type { Target } from '../core/target.js';
import { elementwiseKernel } from '../elementwise/plan.js';
import * as shaders from '../generated/embedding.js';
import type { WeightFormat } from '../pack/format.js';

/** `out` [tokens, columns] holds the rows of `table` [rows, columns] that `ids` [tokens] names. */
export interface EmbeddingProblem {
  tokens: number;
  rows: number;
  columns: number;
  /** How `table` is stored. */
  format?: WeightFormat;
  /** This row gets no gradient. */
  paddingRow?: number;
}

interface TokenLayout {
  options: { WIDTH: number };
  params: { tokens: number; rows: number; packsPerRow: number; paddingRow: number };
  workgroups: number;
}

function tokenLayout({ tokens, rows, columns, paddingRow = -1 }: EmbeddingProblem): TokenLayout {
  const width = packWidth(columns);
  const { options, workgroups } = threadPerPack(tokens * columns, width);
  return { options, params: { tokens, rows, packsPerRow: columns / width, paddingRow }, workgroups };
}

function planGather(problem: EmbeddingProblem): Plan {
  const layout = tokenLayout(problem);
  return {
    launches: [launch(shaders.gather, { ...layout, options: { ...layout.options, FORMAT: problem.format ?? 'f32' } })],
  };
}

export const embeddingKernel: Kernel<EmbeddingProblem> = {
  name: 'embedding',
  variants: { gather: { plan: planGather } },
};

function planSortedScatter(problem: EmbeddingProblem, target: Target): Plan {
  const { tokens, rows, columns } = problem;
  const zeros = elementwiseKernel.variants.packed.plan(
    { operation: 'identity', shape: [rows, columns], inputs: [0] },
    target,
  );
  const launches = zeros.launches.map(
    (fill): Launch => ({ ...fill, bindings: fill.bindings.map((binding) => ({ ...binding, operand: 'gradTable' })) }),
  );
  let sorted = 'ids';
  for (let run = 1; run === 1 || run < tokens; run *= 2) {
    const merged = sorted === 'ping' ? 'pong' : 'ping';
    const [options, operands] = [{ FIRST: run === 1 }, { runs: sorted, merged }];
    launches.push(
      launch(shaders.merge, { options, params: { tokens, run }, operands, workgroups: ceilDiv(tokens, 256) }),
    );
    sorted = merged;
  }
  launches.push(launch(shaders.scatter, { ...tokenLayout(problem), operands: { sorted } }));
  return { launches, scratch: { ping: 8 * tokens, pong: 8 * tokens } };
}

/** `gradTable` from `ids` and `gradOut`. */
export const embeddingBackwardKernel: Kernel<EmbeddingProblem> = {
  name: 'embeddingBackward',
  variants: { 'sorted-scatter': { plan: planSortedScatter } },
};
