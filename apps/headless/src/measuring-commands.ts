import { type Command, InvalidArgumentError, Option } from 'commander';

const FILTER = 'only those whose name has all these words';
const REQUIRE_GPU = ['--require-gpu', 'refuse a software adapter'] as const;
const VARIANT = [
  '--variant <choice>',
  'force KERNEL=VARIANT, or with "hardware" all that a hardware GPU would run; repeatable',
  collect,
] as const;

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function percentage(text: string): number {
  if (!/^\d+(\.\d+)?%?$/.test(text)) throw new InvalidArgumentError('It must be a percentage, such as 10.');
  return Number.parseFloat(text);
}

function tokenShape(text: string): number[] {
  const [, batch = '1', length] = /^(?:([1-9]\d*)[x×])?([1-9]\d*)$/i.exec(text) ?? [];
  if (!(Number(batch) * Number(length) <= 65_536))
    throw new InvalidArgumentError('It must be LENGTH or BATCHxLENGTH, such as 8x128, and at most 65,536 tokens.');
  return [Number(batch), Number(length)];
}

function workCommand(program: Command, name: string, workloads: string): Command {
  return program
    .command(name)
    .argument('[workload...]', workloads)
    .option('--model <model>', "a hub name, URL or folder, whose forward pass runs in a workload's place")
    .option('--tokens <shape>', "the model's input, as BATCHxLENGTH (default: 1x128)", tokenShape)
    .addOption(new Option('--weights <format>', "how the model's matrices are stored").choices(['f32', 'f16', 'q8']))
    .option(...REQUIRE_GPU);
}

/** The commands for performance engineers. */
export function addMeasuringCommands(program: Command): void {
  program
    .command('bench')
    .description('time kernels and models on this adapter')
    .argument('[filter...]', FILTER)
    .option('--peers', 'time onnxruntime-web, jax-js and tfjs in the same run')
    .option('--peer <words>', 'time only the peers whose name has these words, such as jax; repeatable', collect)
    .option('--full', 'also run what is too slow for a default run')
    .option('--shape <shape>', 'time your own shape, such as "matmul 512x768x768 transposeB"; repeatable', collect)
    .option('--kernel <wgsl>', 'check and time your own kernel beside the variants')
    .option(...VARIANT)
    .option('--wgsl', 'print the WGSL that ran')
    .option('--out <json>', 'save the results')
    .option('--html <file>', 'write a report with a roofline plot')
    .option('--baseline <json>', 'fail on a slowdown from these saved results')
    .option('--tolerance <percent>', 'the slowdown that --baseline lets pass (default: 10)', percentage)
    .option(...REQUIRE_GPU)
    .action(async (filter, options) => (await import('./commands/bench.js')).bench(filter, options));

  workCommand(program, 'tune', `the models to tune for: ${FILTER}`)
    .description("find this adapter's fastest variants, and save them for every later command")
    .option('--out <json>', 'write the table here instead')
    .action(async (words, options) => (await import('./commands/tune.js')).tune(words, options));

  workCommand(program, 'profile', 'words of the name of a "call" row of bench (default: minilm 1x128)')
    .description("show a model's time per kernel")
    .option(...VARIANT)
    .option('--trace <json>', 'write a trace that ui.perfetto.dev opens')
    .action(async (words, options) => (await import('./commands/tune.js')).profile(words, options));
}
