/** The part of each command that needs a device. Inputs and results are JSON. */
export const jobs = {
  bench: () => import('./bench.js'),
  check: () => import('./check.js'),
  classify: () => import('./classify.js'),
  detect: () => import('./detect.js'),
  embed: () => import('./embed.js'),
  evaluate: () => import('./evaluate.js'),
  generate: () => import('./generate.js'),
  ground: () => import('./ground.js'),
  info: () => import('./info.js'),
  label: () => import('./label.js'),
  profile: () => import('./profile.js'),
  resolve: () => import('./resolve.js'),
  train: () => import('./train.js'),
  tune: () => import('./tune.js'),
};

export type JobName = keyof typeof jobs;

type Job<Name extends JobName> = Awaited<ReturnType<(typeof jobs)[Name]>>['default'];

export type JobInput<Name extends JobName> = Parameters<Job<Name>>[1];
export type JobResult<Name extends JobName> = Awaited<ReturnType<Job<Name>>>;
