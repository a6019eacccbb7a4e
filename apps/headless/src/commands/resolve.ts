import { dirname, resolve as resolvePath } from 'node:path';
import { formatMoments } from '../answer/text.js';
import { runJob } from '../hosts/run.js';
import { isSameFile, nameOf, readJson, writeWhole } from '../io/files.js';
import { printResult } from '../io/terminal.js';
import { exampleFile } from '../package-files.js';
import { type CommonOptions, resolverGrant } from './options.js';

interface ResolveOptions extends CommonOptions {
  say?: string;
  out?: string;
  model?: string;
}

/** Parsed JSON that the job has yet to validate. */
type Unchecked = { messages?: unknown } | null;

const limitMegabytes = 16;

export async function resolve(file: string | undefined, options: ResolveOptions): Promise<void> {
  const { say, out } = options;
  if (out !== undefined && !/\.png$/i.test(out)) throw new Error(`--out writes a PNG, so ${out} must end in .png.`);
  const path = file ?? exampleFile;
  const conversation = (await readJson(path, limitMegabytes)) as Unchecked;
  const conversations = file === undefined ? exampleMoments(conversation, say) : [withMessage(conversation, say)];

  const grants = { model: resolverGrant(options.model) };
  const moments = await runJob('resolve', { source: nameOf(path), conversations }, { host: options.host, grants });

  if (out !== undefined) {
    const { image } = moments[0].conversation;
    const { drawMoments } = await import('../answer/picture.js');
    const scene = image === undefined ? undefined : resolvePath(dirname(path), image);
    if (scene && isSameFile(scene, out)) throw new Error(`--out would overwrite the scene's own picture, ${out}.`);
    writeWhole(out, await drawMoments(moments, scene));
  }
  await printResult(moments[moments.length - 1].answer, options, () => formatMoments(moments));
}

function withMessage(conversation: Unchecked, content: string | undefined): unknown {
  const messages = conversation?.messages ?? [];
  const isWellFormed = conversation?.constructor === Object && Array.isArray(messages);
  if (content === undefined || !isWellFormed) return conversation;
  return { ...conversation, messages: [...messages, { role: 'user', content }] };
}

/** The example opens with one exchange. Its third message is ambiguous, and its last clears that up. */
function exampleMoments(example: Unchecked, say: string | undefined): unknown[] {
  const { messages } = example as { messages: unknown[] };
  const upTo = (count: number): Unchecked => ({ ...example, messages: messages.slice(0, count) });
  return say === undefined ? [upTo(3), example] : [withMessage(upTo(2), say)];
}
