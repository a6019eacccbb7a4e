import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Label, labelFile, parseTurns, type Split, type Turn, turnsToLabel } from '@deixis/dialogue';
import { grantedFiles } from '../hosts/granted-files.js';
import { asFolder, type HostName } from '../hosts/host.js';
import { runJob } from '../hosts/run.js';
import { checkOutputs, nameOf, readText } from '../io/files.js';
import { createStatus } from '../io/status.js';
import { plain, printResult } from '../io/terminal.js';
import { askAbout } from '../teacher/ask.js';
import { connectTeacher, type Teacher } from '../teacher/client.js';
import { deferInterrupt } from '../teacher/interrupt.js';
import { LabelFile, LIMIT_MEGABYTES } from '../teacher/label-file.js';
import { type ExtractorOptions, namedTeacher } from '../teacher/options.js';
import type { CommonOptions } from './options.js';

interface LabelOptions extends CommonOptions, ExtractorOptions {
  data: string;
  out: string;
  split: Split;
  allTurns?: boolean;
  limit?: number;
  concurrency: number;
}

async function readTurns({ data, split, allTurns }: LabelOptions): Promise<Turn[]> {
  if (!statSync(data, { throwIfNoEntry: false })?.isDirectory())
    return parseTurns(await readText(data, LIMIT_MEGABYTES), nameOf(data));
  return turnsToLabel(asFolder(data, grantedFiles({ location: data })), split, { all: allTurns });
}

async function askTeacher(turns: Turn[], teacher: Teacher, file: LabelFile, concurrency: number): Promise<void> {
  const status = await createStatus();
  let done = 0;
  const onLabel = (label: Label): void => {
    file.add(label);
    status.show({ label: 'Labelling', done: ++done, total: turns.length });
  };
  await deferInterrupt((signal) => {
    signal.onabort = () => status.note('Waiting for the replies under way. Press Ctrl-C again to give them up.');
    return askAbout(turns, teacher, { concurrency, signal, onLabel, onFailure: status.note }).finally(status.clear);
  });
}

async function askStudent(turns: Turn[], location: string, file: LabelFile, host: HostName): Promise<void> {
  const onPart = async (part: unknown): Promise<void> => {
    for (const each of part as Label[]) file.add(each);
  };
  await runJob('label', { turns }, { host, grants: { student: { location } }, onPart });
}

export async function label(options: LabelOptions): Promise<void> {
  const { student, host } = options;
  const named = namedTeacher(options);
  if (!named && !student)
    throw new Error('Name an LLM with --endpoint and --teacher, or a trained model with --student.');
  const teacher = named && connectTeacher(named);
  const turns = (await readTurns(options)).slice(0, options.limit);
  if (turns.length === 0) throw new Error(`${nameOf(options.data)} has no turns to label.`);
  const path = join(options.out, labelFile(options.split));
  checkOutputs({ out: path }, { data: options.data });

  const file = await LabelFile.open(path);
  let pending: Turn[];
  try {
    pending = file.lacking(turns);
    if (teacher) await askTeacher(pending, teacher, file, options.concurrency);
    else if (student && pending.length > 0) await askStudent(pending, student, file, host);
  } finally {
    file.close();
  }

  const failed = file.lacking(pending).length;
  if (failed > 0)
    throw new Error(
      `${failed} of ${turns.length} turns have no label in ${path}. The same command asks for those alone.`,
    );
  const models = [...new Set([...file.labels.values()].map(({ model }) => model))];
  const result = { file: path, labelled: pending.length, earlier: turns.length - pending.length, models };
  await printResult(result, options, ({ labelled, earlier }) =>
    plain(
      `Turns labelled: ${labelled}${earlier ? `, beside ${earlier} from before` : ''}. ${path} has labels by ${models.join(' and ')}.`,
    ),
  );
}
