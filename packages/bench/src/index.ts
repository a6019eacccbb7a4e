export * from './benchmarks.js';
export * from './checks.js';
export * from './format.js';
export type { Progress, RunOptions } from './options.js';
export type { Entry, Row } from './rows.js';
export type { Timing } from './timing.js';
export type { BertWorkload, MatmulWorkload, Peer, Prepared } from './workloads.js';
