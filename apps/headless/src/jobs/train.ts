import type { TrainingResult } from '@deixis/dialogue';
import type { Host } from '../hosts/host.js';
import { duration, formatNumbers } from '../io/format.js';
import { trainingTasks } from '../tasks/index.js';
import { type Supplied, taskContext } from '../tasks/task.js';

interface TrainInput {
  task: string;
  recipe: unknown;
  supplied: Supplied;
}

export default async function train(host: Host, { task, recipe, supplied }: TrainInput): Promise<TrainingResult> {
  const runtime = await host.runtime();
  host.note(`Training on ${runtime.adapter.name}`);
  return (await trainingTasks[task]()).train({
    ...taskContext(host, supplied),
    runtime,
    recipe,
    out: host.folder('out'),
    onProgress: ({ step, steps, loss, secondsLeft, validation }) => {
      if (validation) host.note(`Step ${step}: loss ${loss.toFixed(4)}; validation ${formatNumbers(validation)}`);
      const detail = `loss ${loss.toFixed(4)}, ${duration(secondsLeft)} left`;
      host.progress({ label: 'Training', done: step, total: steps, detail });
    },
  });
}
