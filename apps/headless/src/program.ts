import { Command, Option } from 'commander';
import { decimal, onlyOnce, positiveInteger } from './commands/options.js';
import { hostNames } from './hosts/host.js';
import { plainLines } from './io/terminal.js';
import { addMeasuringCommands } from './measuring-commands.js';
import { version } from './package-files.js';
import { addPictureCommands } from './picture-commands.js';
import { addLabelCommand, withExtractorOptions } from './teacher/options.js';
import { addTrainingCommands } from './training-commands.js';

/** The command line. Each command's code loads only when it runs. */
export function createProgram(): Command {
  const program = new Command('deixis')
    .description('Works out which things in a scene a speaker means, on hand-written WebGPU kernels.')
    .version(version)
    .configureOutput({ outputError: (text, write) => write(plainLines(text.replace(/^error:/, 'deixis:'))) });

  withExtractorOptions(program.command('resolve'))
    .description('say whether the last user message is ambiguous, and which objects it means')
    .argument('[file]', 'a conversation file, or - for standard input (default: the built-in example)')
    .option('--say <text>', 'add a user message to the conversation', onlyOnce)
    .option('--out <png>', 'draw the answer on the scene')
    .option('--model <model>', 'a folder, hub name or URL (default: the shipped resolver)')
    .option('--detector <model>', 'describes objects that have only a box (default: the shipped detector)')
    .option('--grounder <model>', 'finds the objects of a file that lists none (default: google/owlvit-base-patch32)')
    .action(async (file, options) => (await import('./commands/resolve.js')).resolve(file, options));

  textCommand(program, 'embed', 'sentence-transformers/all-MiniLM-L6-v2')
    .description('turn texts into vectors')
    .addOption(
      new Option('--pooling <mode>', "how tokens make one vector (default: the model's)").choices([
        'mean',
        'cls',
        'max',
      ]),
    )
    .option('--normalize', "scale each vector to length 1 (default: the model's)")
    .option('--no-normalize', 'leave each vector unscaled')
    .action(async (texts, options) => (await import('./commands/texts.js')).embed(texts, options));

  textCommand(program, 'classify', 'distilbert/distilbert-base-uncased-finetuned-sst-2-english')
    .description('label texts, or find the entities in them, according to the model')
    .action(async (texts, options) => (await import('./commands/texts.js')).classify(texts, options));

  program
    .command('generate')
    .description('continue a text with a language model, printing it as it comes')
    .argument('[prompt]', 'the text to continue (default: standard input)')
    .option('--file <file>', 'read the prompt from this file')
    .option('--model <model>', 'a hub name, URL or folder', 'openai-community/gpt2')
    .option('--max-new-tokens <count>', 'stop after this many tokens (default: 50)', positiveInteger)
    .option('--temperature <number>', '0 takes the likeliest token (default: 0, or 1 with --top-k or --top-p)', decimal)
    .option('--top-k <count>', 'draw among this many of the likeliest tokens', positiveInteger)
    .option('--top-p <share>', 'draw among the likeliest tokens that add up to this probability', decimal)
    .option('--seed <number>', 'make the draws repeatable', decimal)
    .addOption(new Option('--weights <format>', 'how matrices are kept on the GPU').choices(['f32', 'f16', 'q8']))
    .option('--truncate', "drop the start of a prompt that does not fit the model's window, instead of failing")
    .action(async (prompt, options) => (await import('./commands/generate.js')).generate(prompt, options));

  addPictureCommands(program);
  addLabelCommand(program);
  addTrainingCommands(program);

  addMeasuringCommands(program);

  program
    .command('check')
    .description("compare every kernel's results on this adapter with float64")
    .argument('[filter]', 'only the cases whose name has all these words')
    .action(async (filter, options) => (await import('./commands/check.js')).check(filter, options));

  program
    .command('info')
    .description('show the adapter, its features and its limits')
    .action(async (options) => (await import('./commands/info.js')).info(options));

  for (const command of program.commands) {
    command
      .option('--json', 'print the result as JSON')
      .option('--tuning <table>', 'a file from "deixis tune", or "none" (default: the one saved for this adapter)')
      .addOption(
        new Option('--host <host>', 'where WebGPU runs').choices(hostNames).default('chromium').env('DEIXIS_HOST'),
      );
  }
  program
    .command('demo')
    .description('open the web page: chat about a scene, and benchmark your GPU')
    .option('--out <folder>', 'write it as a static site instead')
    // The browser keeps downloaded models by address, so the port stays the same.
    .option('--port <number>', 'serve it on this port of 127.0.0.1', positiveInteger, 4870)
    .option('--no-open', 'only print its address')
    .option('--no-peers', 'leave the benchmark peers out')
    .option('--json', 'print the result as JSON')
    .action(async (options) => (await import('./commands/demo.js')).demo(options));

  program.hook('preAction', (_, command) => {
    // `runJob` reads the variable, which spares each command from passing the option on.
    const { tuning } = command.opts();
    if (tuning !== undefined) process.env.DEIXIS_TUNING = tuning;
  });
  return program;
}

function textCommand(program: Command, name: string, defaultModel: string): Command {
  return program
    .command(name)
    .argument('[texts...]', 'the texts (default: the lines of standard input)')
    .option('--file <file>', 'read one text a line from this file')
    .option('--model <model>', 'a hub name, URL or folder', defaultModel)
    .option('--truncate', "cut a text that is longer than the model's window, instead of failing");
}
