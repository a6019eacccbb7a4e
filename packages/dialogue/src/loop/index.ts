export { epochBatches, fingerprint } from './order.js';
export type { Loop, Schedule } from './settings.js';
export { type RunOptions, type Trainee, type TrainingProgress, type TrainingResult, train } from './train.js';
