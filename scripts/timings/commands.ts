// The built command, from launch to exit, with its models already downloaded.
import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { hostNames } from '../../apps/headless/src/hosts/host.js';
import { root } from '../workspaces.js';
import { conversation, photo, saved, scratch, sentences } from './inputs.js';
import { MOST_RUNS, medianMs, type Row } from './measure.js';

const simmc = process.env.SIMMC_DIR ?? join(root, '../shared/simmc');
const newFolder = (): string => mkdtempSync(join(scratch, 'out'));
const talk = (objects: number, messages: number, rest = {}): string =>
  saved('talk.json', JSON.stringify({ ...conversation(objects, messages), ...rest }));
const picture = async (width: number, height: number): Promise<string> =>
  saved('photo.jpg', await photo(width, height));

async function boxedTalk(): Promise<string> {
  const objects = conversation(30, 3).objects.map(({ id, box }) => ({ id, box }));
  return talk(30, 3, { objects, image: await picture(1280, 720) });
}

const COMMANDS: Record<string, () => string[] | Promise<string[]>> = {
  info: () => ['info'],
  'resolve, the example': () => ['resolve'],
  'resolve, 2,000 objects and 201 messages': () => ['resolve', talk(2000, 201)],
  'resolve, 30 boxes to describe': async () => ['resolve', await boxedTalk()],
  'embed, 1 text': () => ['embed', ...sentences(1)],
  'embed, 200 texts': () => ['embed', '--file', saved('texts.txt', sentences(200).join('\n'))],
  'classify, 1 text': () => ['classify', ...sentences(1)],
  'generate, 20 tokens': () => ['generate', ...sentences(1), '--max-new-tokens', '20'],
  'detect, shipped, 12 megapixels': async () => ['detect', await picture(4000, 3000), '--model', 'shipped'],
  'detect, DETR, 640×480': async () => ['detect', await picture(640, 480)],
  'ground, 640×480': async () => ['ground', await picture(640, 480), 'a red jacket'],
  'train resolver, quick': () => ['train', 'resolver', '--recipe', 'quick', '--data', simmc, '--out', newFolder()],
  'eval coreference, 100 dialogues': () => ['eval', 'coreference', '--data', simmc, '--split', 'dev', '--limit', '100'],
};

export const commandRows: Row[] = Object.entries(COMMANDS).flatMap(([name, prepare]) =>
  hostNames.map((host) => ({
    name: `command ${name} (${host})`,
    async measure() {
      // Each run has arguments of its own, or training would only resume.
      const runs: string[][] = [];
      while (runs.length < MOST_RUNS)
        runs.push([join(root, 'dist/headless/dist/bin.js'), ...(await prepare()), '--host', host]);
      return medianMs(() => promisify(execFile)(process.execPath, runs.pop(), { maxBuffer: 2 ** 28 }));
    },
  })),
);
