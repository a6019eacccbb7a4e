import { type Outputs, sumOver, tabulate, type Values } from '../testing/suite.js';
import type { SoftmaxProblem } from './plan.js';

export function softmaxReference({ rows, columns, log }: SoftmaxProblem, { x }: Values): { out: Float64Array } {
  const out = Float64Array.from(x);
  for (let row = 0; row < rows; row++) {
    const values = out.subarray(row * columns, (row + 1) * columns);
    const maximum = values.reduce((a, b) => Math.max(a, b));
    const logSum = Math.log(sumOver(columns, (i) => Math.exp(values[i] - maximum)));
    values.set(values.map((value) => value - maximum - logSum));
  }
  return { out: log ? out : out.map(Math.exp) };
}

export function softmaxBackwardReference({ rows, columns, log }: SoftmaxProblem, { out, gradOut }: Values): Outputs {
  const gradLog = tabulate(rows * columns, (i) => gradOut[i] * (log ? 1 : out[i]));
  const totals = tabulate(rows, (row) => sumOver(columns, (i) => gradLog[row * columns + i]));
  return {
    gradX: gradLog.map((grad, i) => grad - totals[Math.floor(i / columns)] * (log ? Math.exp(out[i]) : out[i])),
  };
}
