import { assign, type Runtime, readSafetensors, type Tensor, writeSafetensors } from '@deixis/runtime';
import type { WritableFolder } from '../folder.js';

const FILE = 'checkpoint.safetensors';
const KEY = 'deixis.training';
const VERSION = 1;
/** A browser cannot hold a file of 2 GiB, and a part is in memory more than once while it is written. */
const PART_BYTES = 2 ** 28;

export interface Validated<Scores> {
  step: number;
  validation: Scores;
}

export interface RunState<Scores> {
  /** Tells runs apart: the recipe, and a hash of the examples. */
  recipe: string;
  data: number;
  step: number;
  best?: Validated<Scores>;
  validations: Validated<Scores>[];
  /** The mean loss over each stretch of steps, with the stretch's last step. */
  losses: [step: number, loss: number][];
  /** The files that hold the tensors that do not fit in the first. */
  parts: string[];
}

function intoParts(tensors: ReadonlyMap<string, Tensor>, partBytes: number): Map<string, Tensor>[] {
  const parts = [new Map<string, Tensor>()];
  let bytes = 0;
  for (const [name, tensor] of tensors) {
    if (bytes && bytes + 4 * tensor.size > partBytes) {
      parts.push(new Map());
      bytes = 0;
    }
    parts[parts.length - 1].set(name, tensor);
    bytes += 4 * tensor.size;
  }
  return parts;
}

/**
 * A kill at any moment leaves a whole checkpoint: the first file is written last, and further parts alternate
 * between two sets of names, so that those of the checkpoint before stay untouched.
 */
export async function writeCheckpoint(
  out: WritableFolder,
  state: RunState<unknown>,
  tensors: ReadonlyMap<string, Tensor>,
  partBytes = PART_BYTES,
): Promise<void> {
  const [first, ...rest] = intoParts(tensors, partBytes);
  const set = state.parts[0]?.startsWith('checkpoint-a') ? 'b' : 'a';
  state.parts = rest.map((_, at) => `checkpoint-${set}${at + 1}.safetensors`);
  for (const [at, part] of rest.entries()) await out.write(state.parts[at], await writeSafetensors(part));
  const metadata = { [KEY]: JSON.stringify({ version: VERSION, ...state }) };
  await out.write(FILE, await writeSafetensors(first, { metadata }));
}

function refusal(out: WritableFolder, reason: string): Error {
  return new Error(`${out.name} ${reason}. Train into another folder.`);
}

async function readPart(
  rt: Runtime,
  out: WritableFolder,
  file: string,
  select: (name: string) => boolean,
): Promise<Awaited<ReturnType<typeof readSafetensors>> | undefined> {
  const bytes = await out.read(file);
  if (!bytes) return undefined;
  return readSafetensors(rt, bytes, { select }).catch((error: Error) => {
    throw refusal(out, `holds a damaged ${file} (${error.message})`);
  });
}

/** Where the run in `out` stands, if there is one. Refuses a folder that belongs to another run or model. */
export async function readRunState<Scores>(
  rt: Runtime,
  out: WritableFolder,
  fresh: RunState<Scores>,
): Promise<RunState<Scores> | undefined> {
  const header = await readPart(rt, out, FILE, () => false);
  if (!header) {
    for (const file of ['config.json', 'vocab.txt', 'tokenizer.json', 'model.safetensors']) {
      if (await out.read(file)) throw refusal(out, `already holds ${file}, and no ${FILE} to resume from`);
    }
    return undefined;
  }
  const { version, ...state } = JSON.parse(header.metadata[KEY] ?? '{}');
  if (version !== VERSION)
    throw refusal(out, `holds a ${FILE} that this Deixis cannot resume: it reads version ${VERSION}, not ${version}`);
  if (state.recipe !== fresh.recipe) throw refusal(out, 'holds a run with another recipe');
  if (state.data !== fresh.data) throw refusal(out, 'holds a run on other data');
  return { ...fresh, ...state };
}

/** Overwrites `targets` with the checkpoint's tensors, one file at a time. */
export async function restoreTensors(
  rt: Runtime,
  out: WritableFolder,
  { parts }: RunState<unknown>,
  targets: ReadonlyMap<string, Tensor>,
): Promise<void> {
  const lacking = new Set(targets.keys());
  for (const file of [FILE, ...parts]) {
    const part = await readPart(rt, out, file, (name) => targets.has(name));
    if (!part) throw refusal(out, `has lost ${file}`);
    try {
      assign(new Map([...targets].filter(([name]) => part.tensors.has(name))), part.tensors);
      for (const name of part.tensors.keys()) lacking.delete(name);
    } finally {
      for (const tensor of part.tensors.values()) tensor.dispose();
    }
  }
  if (lacking.size) throw refusal(out, `holds a checkpoint without "${[...lacking][0]}"`);
}
