import { runJob } from '../hosts/run.js';
import { nameOf, readText } from '../io/files.js';
import { columns, percent } from '../io/format.js';
import { plain, toJson, write } from '../io/terminal.js';
import type { Classified } from '../jobs/classify.js';
import type { Embedded, EmbedInput } from '../jobs/embed.js';
import type { CommonOptions } from './options.js';

interface TextOptions extends CommonOptions, Pick<EmbedInput, 'pooling' | 'normalize'> {
  model: string;
  file?: string;
  truncate?: boolean;
}

const limits = { megabytes: 64, texts: 500_000 };
const labelsShown = 5;

export function embed(texts: string[], options: TextOptions): Promise<void> {
  return runOnTexts(
    'embed',
    texts,
    options,
    ({ text, embedding }: Embedded) => `${plain(text)}\t${embedding.join(' ')}`,
  );
}

export function classify(texts: string[], options: TextOptions): Promise<void> {
  return runOnTexts('classify', texts, options, formatClassified);
}

function formatClassified(row: Classified): string {
  const cells =
    'labels' in row
      ? // A regression head's score is its logit, which is no probability.
        row.labels
          .slice(0, labelsShown)
          .map(({ label, score, logit }) => [
            score === logit ? score.toFixed(3) : percent(score, 1).padStart(6),
            plain(label),
          ])
      : row.entities.map(({ label, score, text }) => [percent(score, 1).padStart(6), plain(label), plain(text)]);
  return [plain(row.text), ...(cells.length ? columns(cells) : ['no entities'])].join('\n  ');
}

/** Prints each text's row as it arrives. With `--json`, the rows make one array. */
async function runOnTexts<Row>(
  job: 'embed' | 'classify',
  given: string[],
  { host, json, model, file, truncate, pooling, normalize }: TextOptions,
  format: (row: Row) => string,
): Promise<void> {
  const input = { texts: await gatherTexts(given, file), truncation: truncate, pooling, normalize };
  let before = '[';
  const onPart = (part: unknown): Promise<void> => {
    const rows = part as Row[];
    const text = json ? `${before}\n${rows.map(toJson).join(',\n')}` : `${rows.map(format).join('\n')}\n`;
    before = ',';
    return write(text);
  };
  await runJob(job, input, { host, grants: { model: { location: model } }, onPart }).catch((error: Error) => {
    throw new Error(error.message.replace('ask for truncation', 'pass --truncate'));
  });
  if (json) await write('\n]\n');
}

async function gatherTexts(given: string[], file: string | undefined): Promise<string[]> {
  if (given.length > 0) {
    if (file !== undefined) throw new Error('Give texts or --file, not both.');
    return given;
  }
  if (file === undefined && process.stdin.isTTY) throw new Error('Give one or more texts, or --file with one a line.');
  const path = file ?? '-';
  const texts: string[] = [];
  for (const [line] of (await readText(path, limits.megabytes)).matchAll(/[^\r\n]+/g)) {
    if (line.trim()) texts.push(line.trim());
    if (texts.length > limits.texts) throw new Error(`${nameOf(path)} is over the limit of ${limits.texts} texts.`);
  }
  if (texts.length === 0) throw new Error(`${nameOf(path)} has no text.`);
  return texts;
}
