import type { Random } from '../testing/random.js';
import type { Case, Inputs, Suite } from '../testing/suite.js';
import {
  type DeformableAttentionProblem,
  deformableAttentionBackwardKernel,
  deformableAttentionKernel,
} from './plan.js';
import { deformableAttentionBackwardReference, deformableAttentionReference, pixelCount } from './reference.js';

function attending(name: string, problem: Partial<DeformableAttentionProblem>): Case<DeformableAttentionProblem> {
  const levels = [
    [5, 7],
    [3, 4],
    [1, 1],
  ];
  return { name, problem: { batch: 2, queries: 33, heads: 3, headSize: 32, levels, points: 2, ...problem } };
}

function inputs(problem: DeformableAttentionProblem, random: Random): Inputs {
  const { batch, queries, heads, headSize, levels, points, grid } = problem;
  const samples = batch * queries * heads * levels.length * points;
  // A tenth fall outside. In steps of 2^-12, f32 and float64 agree on the cell, at whose edges the gradient jumps.
  const locations = random.floats(2 * samples, grid ? 1.2 : 0.6, grid ? 0 : 0.5);
  return {
    value: random.floats(batch * pixelCount(problem) * heads * headSize),
    locations: locations.map((location) => Math.round(location * 4096) / 4096),
    ...(!grid && { weights: random.floats(samples, 0.5, 0.4) }),
  };
}

const sampling = { heads: 1, headSize: 5, levels: [[6, 9]], points: 1 };
const pyramid = [0, 1, 2, 3].map((level) => [32 >> level, 40 >> level]);

const cases: Case<DeformableAttentionProblem>[] = [
  attending('3 levels', {}),
  attending('no queries', { queries: 0 }),
  attending('as grid sampling', { ...sampling, grid: 'edges' }),
  attending('as grid sampling, corners aligned', { ...sampling, grid: 'centres' }),
  {
    ...attending('3000 samples in one place', { batch: 1, queries: 500, heads: 1 }),
    inputs: () => ({ locations: new Float32Array(6000).fill(0.4375) }),
  },
  {
    ...attending('1700x8x32, 4 points on 4 levels', { batch: 1, queries: 1700, heads: 8, levels: pyramid, points: 4 }),
    benchmark: true,
  },
];

export const deformableAttentionSuite: Suite<DeformableAttentionProblem> = {
  kernel: deformableAttentionKernel,
  reference: deformableAttentionReference,
  inputs,
  cases: [...cases, { ...attending('paged', { headSize: 3 }), paged: true }],
};

export const deformableAttentionBackwardSuite: Suite<DeformableAttentionProblem> = {
  kernel: deformableAttentionBackwardKernel,
  reference: deformableAttentionBackwardReference,
  inputs: (problem, random) => ({
    ...inputs(problem, random),
    gradOut: random.floats(problem.batch * problem.queries * problem.heads * problem.headSize),
  }),
  cases,
};
