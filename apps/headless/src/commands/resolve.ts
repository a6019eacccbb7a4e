import { dirname, resolve as resolvePath } from 'node:path';
import { doubtsAbout } from '../answer/doubts.js';
import { checkDrawingPath } from '../answer/output.js';
import { formatMoments } from '../answer/text.js';
import { runJob } from '../hosts/run.js';
import { hasPipedInput, isUrl, nameOf, readJson, writeWhole } from '../io/files.js';
import { printResult, warn } from '../io/terminal.js';
import { exampleFile } from '../package-files.js';
import { type CommonOptions, resolverGrant } from './options.js';
import type { PictureOptions } from './resolve-picture.js';

interface ResolveOptions extends CommonOptions, PictureOptions {
  say?: string;
  out?: string;
  model?: string;
}

/** Parsed JSON that the job has yet to validate. */
type Unchecked = { image?: unknown; objects?: unknown; messages?: unknown } | null;

const limitMegabytes = 16;
const pictureName = /\.(png|jpe?g|webp|avif|gif|tiff?|svg|heic)$/i;
const findingOptions = ['grounder', 'student', 'endpoint', 'teacher'] as const;

export async function resolve(file: string | undefined, options: ResolveOptions): Promise<void> {
  const { say, out } = options;
  const path = file ?? exampleFile;
  if (pictureName.test(path))
    throw new Error(`${path} is a picture. Give a conversation file that names it as its "image".`);
  if (file === undefined && hasPipedInput()) warn('This is the built-in example. Give - to read standard input.');
  const conversation = (await readJson(path, limitMegabytes)) as Unchecked;
  const conversations = file === undefined ? exampleMoments(conversation, say) : [withMessage(conversation, say)];

  const source = nameOf(path);
  const image = conversation?.image;
  const scene = image && typeof image === 'string' ? locate(image, path) : undefined;
  checkDrawingPath(out, scene);
  const needless = findingOptions.find((name) => options[name] !== undefined && conversation?.objects);
  if (needless) throw new Error(`--${needless} helps to find objects in a picture, and ${source} lists its own.`);

  const { looking, grants } =
    scene && mayLook(conversation)
      ? await (await import('./resolve-picture.js')).prepareLooking(conversations[0], { source, scene }, options)
      : {};
  if (options.detector !== undefined && !grants?.detector)
    throw new Error(`--detector describes objects that have only a box in an "image", and ${source} has none.`);
  const model = resolverGrant(options.model);
  const moments = await runJob(
    'resolve',
    { source, conversations, looking },
    { host: options.host, grants: { ...grants, model } },
  );

  if (conversation?.objects) {
    const isOpened = scene !== undefined && (looking !== undefined || out !== undefined);
    const size = isOpened ? await (await import('../io/pictures.js')).pictureSize(scene) : undefined;
    for (const doubt of doubtsAbout(moments[0].conversation.objects, size)) warn(doubt);
  }
  if (out !== undefined) {
    const { drawMoments } = await import('../answer/picture.js');
    writeWhole(out, await drawMoments(moments, scene));
  }
  await printResult(moments[moments.length - 1].answer, options, () => formatMoments(moments));
}

/** A URL is kept as it is, so that it can be refused by name if the picture is needed. */
function locate(image: string, file: string): string {
  return isUrl(image) ? image : resolvePath(dirname(file), image);
}

/** A quick test, which spares a conversation with descriptions from loading any code for pictures. */
function mayLook(conversation: Unchecked): boolean {
  const objects = conversation?.objects;
  return !Array.isArray(objects) || objects.some((object) => !String(object?.description ?? '').trim());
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
