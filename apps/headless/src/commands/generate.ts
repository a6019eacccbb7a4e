import { runJob } from '../hosts/run.js';
import { readText } from '../io/files.js';
import { plain, toJson, write } from '../io/terminal.js';
import type { GenerateInput } from '../jobs/generate.js';
import type { CommonOptions } from './options.js';

interface GenerateOptions extends CommonOptions, Omit<GenerateInput, 'prompt' | 'truncation'> {
  model: string;
  file?: string;
  truncate?: boolean;
}

const maxMegabytes = 4;

/** A model's text keeps its lines and tabs, and no other control. */
const inert = (text: string): string => text.replace(/[^\t\n]+/g, (run) => plain(run));

export async function generate(given: string | undefined, options: GenerateOptions): Promise<void> {
  const { host, json, model, file, truncate, maxNewTokens, temperature, topK, topP, seed, weights } = options;
  const prompt = await promptOf(given, file);
  const input = { prompt, truncation: truncate, maxNewTokens, temperature, topK, topP, seed, weights };
  // The prompt waits for the first piece, so that a failure prints nothing.
  let unprinted = prompt;
  const print = (piece: unknown): Promise<void> => {
    const text = inert(unprinted + piece);
    unprinted = '';
    return write(text);
  };
  const grants = { model: { location: model } };
  const result = await runJob('generate', input, { host, grants, onPart: json ? undefined : print });
  await (json ? write(`${toJson({ prompt, ...result })}\n`) : print('\n'));
}

async function promptOf(given: string | undefined, file: string | undefined): Promise<string> {
  if (given !== undefined) {
    if (file !== undefined) throw new Error('Give a prompt or --file, not both.');
    return given;
  }
  if (file === undefined && process.stdin.isTTY) throw new Error('Give a prompt, or --file with one.');
  // Line ends are tokens, so the way in which an editor saves them must not change the result.
  return (await readText(file ?? '-', maxMegabytes)).replace(/\r\n?/g, '\n').replace(/\n$/, '');
}
