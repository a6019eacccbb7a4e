import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { positiveInteger } from './commands/options.js';
import type { Assignment } from './commands/task-inputs.js';
import { scoringTasks, trainingTasks } from './tasks/index.js';

function assignments(text: string, earlier: Assignment[] = []): Assignment[] {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return [...earlier, [key, value]];
}

function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((name) => name.trim())];
}

const WITH = [
  '--with <input=location>',
  'another model, folder or file for the task; repeatable',
  assignments,
] as const;

export function addTrainingCommands(program: Command): void {
  program
    .command('train')
    .description('train a model; run it again to resume')
    .addArgument(new Argument('<task>').choices(Object.keys(trainingTasks)))
    .option('--data <path>', "what to learn from: SIMMC in its official layout, or a classifier's CSV or JSONL file")
    .option('--out <folder>', 'where the model, its checkpoint and its curves go')
    .option('--recipe <name>', "one of the task's recipes, or a .json file (default: its first)")
    .option('--steps <count>', "how many steps to train (default: the recipe's)", positiveInteger)
    .option('--set <setting=value>', 'change the recipe, as in optimizer.lr=1e-4; repeatable', assignments)
    .option('--encoder <model>', "the folder, hub name or URL of the model to start from (default: the recipe's)")
    .option(...WITH)
    .option('--print-recipe', 'print the recipe as JSON, and train nothing')
    .action(async (task, options) => (await import('./commands/train.js')).train(task, options));

  program
    .command('eval')
    .description("score a model, a baseline or somebody's predictions")
    .addArgument(new Argument('<task>').choices(Object.keys(scoringTasks)))
    .option('--data <path>', 'what to score on: for most tasks, SIMMC in its official layout')
    .option('--split <split>', 'which part of the data (for SIMMC: train, dev or the default, devtest)')
    .option('--model <model>', 'a folder, hub name or URL (default: the shipped one)')
    .addOption(
      new Option('--descriptions <source>', 'what a model is told of each object').choices([
        'catalogue',
        'detector',
        'none',
      ]),
    )
    .option('--allow <inputs>', "inputs outside the challenge's rules that the paper's models may have", names)
    .addOption(
      new Option(
        '--baseline <name>',
        'score a rule instead: previous, all-previous, random, random-5 or all; for references, rules or commonest',
      ).conflicts(['model', 'descriptions', 'predictions']),
    )
    .addOption(
      new Option('--predictions <file>', 'score this submission file instead').conflicts(['model', 'descriptions']),
    )
    .option('--limit <count>', 'score only the first dialogues or pictures', positiveInteger)
    .option('--set <setting=value>', "change one of the task's settings; repeatable", assignments)
    .option(...WITH)
    .option('--out <file>', 'write the official submission file')
    .action(async (task, options) => (await import('./commands/eval.js')).evaluate(task, options));
}
