import { resolverRecipes } from '@deixis/dialogue';
import type { Grants } from '../hosts/host.js';
import { runJob } from '../hosts/run.js';
import { makeFolder, requireFolder } from '../io/files.js';
import { formatValidation } from '../io/format.js';
import { plain, printResult } from '../io/terminal.js';
import type { CommonOptions } from './options.js';

interface TrainOptions extends CommonOptions {
  data: string;
  out: string;
  recipe: string;
  steps?: number;
  encoder?: string;
}

export async function train(options: TrainOptions): Promise<void> {
  const recipes = Object.keys(resolverRecipes) as (keyof typeof resolverRecipes)[];
  const recipe = recipes.find((name) => name === options.recipe);
  if (!recipe) throw new Error(`There is no recipe "${options.recipe}". Choose one of: ${recipes.join(', ')}.`);

  const grants: Grants = {
    data: { location: requireFolder(options.data) },
    out: { location: makeFolder(options.out), writable: true },
  };
  const encoder = options.encoder ?? resolverRecipes[recipe].encoder;
  if (encoder) grants.encoder = { location: encoder };

  const input = { recipe, steps: options.steps, hasEncoder: Boolean(encoder) };
  const result = await runJob('train', input, { host: options.host, grants });
  await printResult(result, options, ({ steps, bestStep, validation, resumedFrom }) =>
    [
      `Trained for ${steps} steps${resumedFrom ? `, resuming from step ${resumedFrom}` : ''}.`,
      `Kept step ${bestStep}: ${formatValidation(validation)}.`,
      `Try it: deixis resolve --model ${plain(options.out)}`,
    ].join('\n'),
  );
}
