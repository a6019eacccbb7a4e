import type { Host } from '../hosts/host.js';
import { scoringTasks } from '../tasks/index.js';
import { type Scored, type ScoringContext, type Supplied, taskContext } from '../tasks/task.js';

export interface EvaluateInput extends Pick<ScoringContext<object>, 'split' | 'limit' | 'descriptions' | 'settings'> {
  task: string;
  supplied: Supplied;
}

export default async function evaluate(
  host: Pick<Host, 'runtime' | 'folder' | 'progress' | 'note'>,
  { task, supplied, ...options }: EvaluateInput,
): Promise<Scored<unknown>> {
  return (await scoringTasks[task]()).evaluate({ ...taskContext(host, supplied), ...options, runtime: host.runtime });
}
