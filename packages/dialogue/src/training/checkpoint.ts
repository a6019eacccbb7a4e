import { type AdamW, type Runtime, readSafetensors, type Tensor, writeSafetensors } from '@deixis/runtime';
import type { WritableFolder } from '../folder.js';
import type { Validation } from './validation.js';

const FILE = 'checkpoint.safetensors';
const KEY = 'deixis.training';
const VERSION = 1;
const [WEIGHTS, OPTIMIZER] = ['weights/', 'optimizer/'];

export interface RunState {
  /** Tells runs apart: the recipe, and a hash of the examples. */
  recipe: string;
  data: number;
  step: number;
  best?: { step: number; validation: Validation };
}

export interface Checkpoint {
  state: RunState;
  weights: Map<string, Tensor>;
  optimizer: Map<string, Tensor>;
}

/** One file holds all that changes in training, so that a kill at any moment leaves a whole checkpoint. */
export async function writeCheckpoint(
  out: WritableFolder,
  state: RunState,
  weights: Map<string, Tensor>,
  optimizer: AdamW,
): Promise<void> {
  const under = (prefix: string, tensors: Map<string, Tensor>): [string, Tensor][] =>
    [...tensors].map(([name, tensor]) => [prefix + name, tensor]);
  const tensors = new Map([...under(WEIGHTS, weights), ...under(OPTIMIZER, optimizer.state())]);
  const metadata = { [KEY]: JSON.stringify({ version: VERSION, ...state }) };
  await out.write(FILE, await writeSafetensors(tensors, { metadata }));
}

/** The checkpoint in `out`, if there is one. Refuses a folder that belongs to another run or model. */
export async function resumeCheckpoint(
  rt: Runtime,
  out: WritableFolder,
  run: RunState,
): Promise<Checkpoint | undefined> {
  const bytes = await out.read(FILE);
  const refusal = (reason: string): Error => new Error(`${out.name} ${reason}. Train into another folder.`);
  if (!bytes) {
    for (const file of ['config.json', 'vocab.txt', 'model.safetensors']) {
      if (await out.read(file)) throw refusal(`already holds ${file}, and no ${FILE} to resume from`);
    }
    return undefined;
  }
  const { tensors, metadata } = await readSafetensors(rt, bytes).catch((error: Error) => {
    throw refusal(`holds a damaged ${FILE} (${error.message})`);
  });
  const { version, ...state } = JSON.parse(metadata[KEY] ?? '{}') as RunState & { version?: number };
  const fault =
    (version !== VERSION && `holds a ${FILE} that this Deixis cannot resume`) ||
    (state.recipe !== run.recipe && 'holds a run with another recipe') ||
    (state.data !== run.data && 'holds a run on other data');
  if (fault) {
    for (const tensor of tensors.values()) tensor.dispose();
    throw refusal(fault);
  }
  const under = (prefix: string): Map<string, Tensor> =>
    new Map(
      [...tensors].flatMap(([name, tensor]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), tensor]] : [])),
    );
  return { state, weights: under(WEIGHTS), optimizer: under(OPTIMIZER) };
}
