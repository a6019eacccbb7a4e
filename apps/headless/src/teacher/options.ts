import { type Command, InvalidArgumentError, Option } from 'commander';
import { positiveInteger } from '../commands/options.js';
import type { TeacherOptions } from './client.js';

/** Who reads the references from a dialogue. */
export interface ExtractorOptions extends Partial<TeacherOptions> {
  student?: string;
}

function jsonObject(text: string): object {
  try {
    const value = JSON.parse(text);
    if (value?.constructor === Object) return value;
  } catch {}
  throw new InvalidArgumentError('It must be a JSON object, such as {"temperature":null}.');
}

export function withExtractorOptions(command: Command): Command {
  return command
    .option(
      '--endpoint <url>',
      'an OpenAI-compatible API, such as http://localhost:8080/v1; its key goes in DEIXIS_API_KEY',
    )
    .option('--teacher <name>', "the endpoint's model that reads the references from the dialogue")
    .option('--request <json>', 'more fields for each request to the endpoint; null drops a default', jsonObject)
    .addOption(
      new Option('--student <model>', 'or a model from "deixis train drex"').conflicts(['endpoint', 'teacher']),
    );
}

export function namedTeacher(options: ExtractorOptions): TeacherOptions | undefined {
  const { endpoint, teacher } = options;
  if (endpoint === undefined && teacher === undefined) return undefined;
  if (!endpoint || !teacher)
    throw new Error('--endpoint and --teacher go together: the address of an API, and one of its models.');
  return { ...options, endpoint, teacher };
}

export function addLabelCommand(program: Command): void {
  const command = program
    .command('label')
    .description('have an LLM list the items that each user message refers to; run it again to resume')
    .requiredOption('--data <path>', 'SIMMC 2.1 in its official layout, or a file with one conversation a line')
    .requiredOption('--out <folder>', 'where SPLIT.jsonl goes')
    .addOption(new Option('--split <split>', 'which dialogues').choices(['train', 'dev', 'devtest']).default('train'));
  withExtractorOptions(command)
    .option('--all-turns', "label all of SIMMC's turns, not only the ambiguous ones")
    .option('--limit <count>', 'label only the first turns', positiveInteger)
    .option('--concurrency <count>', 'how many requests may be under way', positiveInteger, 4)
    .option('--retries <count>', 'after a rate limit, a server error or a lost connection (default: 4)', (text) =>
      text === '0' ? 0 : positiveInteger(text),
    )
    .action(async (options) => (await import('../commands/label.js')).label(options));
}
