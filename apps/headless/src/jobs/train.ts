import { resolverRecipes, type TrainingResult, trainResolver } from '@deixis/dialogue';
import type { Host } from '../hosts/host.js';
import { duration, formatValidation } from '../io/format.js';

export interface TrainInput {
  recipe: keyof typeof resolverRecipes;
  steps?: number;
  /** Whether the grant `encoder` holds a model to start from. */
  hasEncoder: boolean;
}

export default async function train(host: Host, input: TrainInput): Promise<TrainingResult> {
  const runtime = await host.runtime();
  const recipe = resolverRecipes[input.recipe];
  host.note(`Training on ${runtime.adapter.name}`);
  return trainResolver({
    runtime,
    data: host.folder('data'),
    out: host.folder('out'),
    recipe: { ...recipe, steps: input.steps ?? recipe.steps },
    encoder: input.hasEncoder ? host.folder('encoder') : undefined,
    onProgress: ({ step, steps, loss, secondsLeft, validation }) => {
      if (validation) host.note(`Step ${step}: ${formatValidation(validation)}`);
      const detail = `loss ${loss.toFixed(4)}, ${duration(secondsLeft)} left`;
      host.progress({ label: 'Training', done: step, total: steps, detail });
    },
  });
}
