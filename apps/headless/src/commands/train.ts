import { runJob } from '../hosts/run.js';
import { makeFolder, readJson } from '../io/files.js';
import { formatNumbers } from '../io/format.js';
import { plain, printResult, write } from '../io/terminal.js';
import { trainingTasks } from '../tasks/index.js';
import type { TrainingTask } from '../tasks/task.js';
import type { CommonOptions } from './options.js';
import { type Assignment, changed, supply } from './task-inputs.js';

interface TrainOptions extends CommonOptions {
  data?: string;
  out?: string;
  recipe?: string;
  steps?: number;
  encoder?: string;
  set?: Assignment[];
  with?: Assignment[];
  printRecipe?: boolean;
}

async function findRecipe({ recipes }: TrainingTask, name = Object.keys(recipes)[0]): Promise<unknown> {
  if (Object.hasOwn(recipes, name)) return recipes[name];
  if (!/\.json$/i.test(name)) {
    const choices = Object.keys(recipes).join(', ');
    throw new Error(`There is no recipe "${name}". Choose one of: ${choices}; or name a .json file.`);
  }
  const recipe = await readJson(name, 1);
  if (typeof recipe !== 'object' || !recipe)
    throw new Error(`${name} must hold a recipe, as --print-recipe shows one.`);
  return recipe;
}

export async function train(name: string, options: TrainOptions): Promise<void> {
  const task = await trainingTasks[name]();
  const steps: Assignment[] = options.steps ? [['steps', String(options.steps)]] : [];
  const recipe = changed(await findRecipe(task, options.recipe), [...(options.set ?? []), ...steps], 'The recipe');
  if (options.printRecipe) return write(`${JSON.stringify(recipe, null, 2)}\n`);

  const { data, out, encoder } = options;
  if (out === undefined) throw new Error('train needs --out, a folder.');
  const named = { encoder, ...Object.fromEntries(options.with ?? []), data };
  const { grants, supplied } = await supply(`train ${name}`, task.inputs?.(recipe) ?? {}, named);
  grants.out = { location: makeFolder(out), writable: true };

  const result = await runJob('train', { task: name, recipe, supplied }, { host: options.host, grants });
  await printResult(result, options, ({ steps, bestStep, validation, resumedFrom }) =>
    [
      resumedFrom === steps
        ? `${plain(out)} already holds this run, finished after ${steps} steps.`
        : `Trained for ${steps} steps${resumedFrom ? `, resuming from step ${resumedFrom}` : ''}.`,
      `Kept step ${bestStep}: validation ${formatNumbers(validation)}.`,
      ...(task.hint ? [`Try it: ${task.hint(plain(out))}`] : []),
    ].join('\n'),
  );
}
