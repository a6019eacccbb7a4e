import { createStatus } from '../io/status.js';
import { findTuning } from '../io/tuning.js';
import type { JobInput, JobName, JobResult } from '../jobs/index.js';
import type { Grants, HostName, Outcome, Task, Update } from './host.js';

export interface RunOptions {
  host: HostName;
  grants?: Grants;
  /** More scripts for Chromium's page, by the name under which a job imports them. */
  scripts?: Map<string, Uint8Array>;
  onPart?(part: unknown): Promise<void>;
}

export type Listener = (update: Update) => void | Promise<void>;

export type Launcher = (task: Task, listen: Listener, options: RunOptions) => Promise<Outcome>;

const launchers: Record<HostName, () => Promise<{ launch: Launcher }>> = {
  chromium: () => import('./chromium/launch.js'),
  node: () => import('./node/launch.js'),
};

/** Runs a job in the chosen host, showing its progress on standard error. */
export async function runJob<Name extends JobName>(
  job: Name,
  input: JobInput<Name>,
  options: RunOptions,
): Promise<JobResult<Name>> {
  const [{ launch }, status] = await Promise.all([launchers[options.host](), createStatus()]);
  const listen: Listener = (update) => {
    if (update.kind === 'progress') return status.show(update.progress);
    if (update.kind === 'note') return status.note(update.text);
    status.clear();
    return options.onPart?.(update.part);
  };
  try {
    const tuning = await findTuning(status.note);
    const outcome = await launch({ job, input, grants: options.grants ?? {}, tuning }, listen, options);
    if (outcome.kind !== 'result') throw new Error(outcome.message);
    return outcome.result as JobResult<Name>;
  } finally {
    status.clear();
  }
}
