import type { Detection } from '@deixis/models';
import { checkDrawingPath } from '../answer/output.js';
import { excerpt } from '../answer/summary.js';
import { runJob } from '../hosts/run.js';
import { writeWhole } from '../io/files.js';
import { columns, percent } from '../io/format.js';
import { readPicture } from '../io/pictures.js';
import { printResult } from '../io/terminal.js';
import { type CommonOptions, detectorGrant } from './options.js';

interface DetectOptions extends CommonOptions {
  model: string;
  out?: string;
  threshold?: number;
  topK?: number;
}

interface GroundOptions extends DetectOptions {
  iou?: number;
  truncate?: boolean;
}

export async function detect(path: string, options: DetectOptions): Promise<void> {
  const { host, model, threshold, topK } = options;
  const input = { image: await readInput(path, options), threshold, topK };
  const found = await runJob('detect', input, { host, grants: { model: detectorGrant(model) } });
  await report(
    path,
    found,
    options,
    found.length > 0 ? [] : ['Found nothing. A lower --threshold shows less likely boxes.'],
  );
}

export async function ground(path: string, phrases: string[], options: GroundOptions): Promise<void> {
  const { host, model, threshold, topK, iou: iouThreshold, truncate: truncation } = options;
  if (model === 'shipped') throw new Error('No model for phrases is shipped. Leave --model out to use OWL-ViT.');
  if (phrases.some((phrase) => !phrase.trim())) throw new Error('A phrase is empty.');
  const input = { image: await readInput(path, options), phrases, threshold, topK, iouThreshold, truncation };
  const found = await runJob('ground', input, { host, grants: { model: { location: model } } });
  const missed = phrases.filter((_, index) => !found.some(({ query }) => query === index));
  const notes = missed.map(
    (phrase) => `Found nothing for "${excerpt(phrase, 60)}". A lower --threshold shows less likely boxes.`,
  );
  await report(path, found, options, notes);
}

/** Fails before the model loads if the picture or the output is at fault. */
async function readInput(path: string, { out }: DetectOptions): Promise<string> {
  const image = await readPicture(path);
  checkDrawingPath(out, path);
  return image;
}

async function report(path: string, found: Detection[], options: DetectOptions, notes: string[]): Promise<void> {
  if (options.out !== undefined) {
    const { drawDetections } = await import('../answer/detections.js');
    writeWhole(options.out, await drawDetections(path, found));
  }
  const rows = found.map(({ score, label, box }) => [
    percent(score).padStart(4),
    excerpt(label, 60),
    `box ${box.map(Math.round).join(', ')}`,
  ]);
  await printResult(found, options, () => [...columns(rows), ...notes].join('\n'));
}
