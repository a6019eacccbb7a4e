export * from './benchmarks.js';
export { type CallOptions, prepareWorkload, workloadNames } from './call-rows.js';
export * from './checks.js';
export type { Counts } from './counts.js';
export * from './format.js';
export type { Progress, RunOptions } from './options.js';
export type { Entry, Row } from './rows.js';
export type { Timing } from './timing.js';
export type { Peer, Prepared } from './workloads/index.js';
