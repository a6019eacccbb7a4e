export {
  type Baseline,
  type Change,
  type Comparison,
  checkAdapter,
  compareReports,
  parseBaseline,
} from './baseline.js';
export * from './benchmarks.js';
export { type CallOptions, prepareWorkload, workloadNames } from './call-rows.js';
export type { Ceilings } from './ceilings.js';
export * from './checks.js';
export type { Counts } from './counts.js';
export { prepareModel } from './model-work.js';
export type { Progress, RunOptions } from './options.js';
export { select } from './options.js';
export * from './profile.js';
export { reportPage } from './report/html.js';
export * from './report/text.js';
export type { Entry, Row } from './rows.js';
export { parseShape, type TypedShape } from './shapes.js';
export type { Timing } from './timing.js';
export { type Tuned, type TuneOptions, tune } from './tune.js';
export { directiveOf, type UserKernel } from './user-kernel.js';
export type { Peer, Prepared } from './workloads/index.js';
