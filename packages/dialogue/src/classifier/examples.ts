import { parse } from 'csv-parse/browser/esm/sync';
import { parseJson } from '../folder.js';

export interface TextFile {
  name: string;
  text: string;
}

export interface LabelledText {
  text: string;
  label: string;
  /** Where it ends in its file. */
  line: number;
}

/** The names of the two columns, or of the two fields of a JSON line. */
export type Columns = Record<'text' | 'label', string>;

type Row = { text: unknown; label: unknown; line: number };

const DELIMITERS = [',', ';', '\t', '|'];
/** A spreadsheet may have a title above its header. */
const LAST_HEADER_LINE = 20;

const sameName = (a: string, b: string): boolean => a.trim().toLowerCase() === b.trim().toLowerCase();

function jsonRows({ name, text }: TextFile, columns: Columns): Row[] {
  if (/^\s*\[/.test(text)) throw new Error(`${name} holds a list. JSON Lines has one object on each line.`);
  return text.split(/\r\n?|\n/).flatMap((content, at) => {
    if (!content.trim()) return [];
    const fields = Object.entries(parseJson(content, `${name}, line ${at + 1},`) ?? {});
    const field = (wanted: string): unknown => fields.find(([key]) => sameName(key, wanted))?.[1];
    return [{ text: field(columns.text), label: field(columns.label), line: at + 1 }];
  });
}

/** The header is the first line that names both columns, which also settles the delimiter. */
function findHeader({ name, text }: TextFile, columns: Columns): { at: number; delimiter: string; cells: string[] } {
  const lines = text.split(/\r\n?|\n/, LAST_HEADER_LINE);
  for (const [at, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const [cells = []] = parse(line, { delimiter, trim: true, relax_quotes: true, skip_records_with_error: true });
      const counts = Object.values(columns).map((column) => cells.filter((cell) => sameName(cell, column)).length);
      if (counts.includes(0)) continue;
      if (counts.every((count) => count === 1)) return { at, delimiter, cells };
      throw new Error(`${name}, line ${at + 1}: "${columns.text}" and "${columns.label}" must each name one column`);
    }
  }
  const first = JSON.stringify(lines[0].slice(0, 80));
  throw new Error(
    `${name} has no header with the columns "${columns.text}" and "${columns.label}"; it begins with ${first}. ` +
      'Add one, or name your own in the settings columns.text and columns.label.',
  );
}

function tableRows(file: TextFile, columns: Columns): Row[] {
  const { at, delimiter, cells: header } = findHeader(file, columns);
  const [textAt, labelAt] = [columns.text, columns.label].map((name) =>
    header.findIndex((cell) => sameName(cell, name)),
  );
  const rows: Row[] = [];
  const take = (cells: string[], { lines }: { lines: number }): null => {
    const line = lines + at + 1;
    if (cells.slice(header.length).some((cell) => cell.trim()))
      throw new Error(`line ${line} has more cells than the header. Put text that holds "${delimiter}" in quotes.`);
    const isHeader = cells[textAt] === header[textAt] && cells[labelAt] === header[labelAt];
    if (!isHeader && cells.some((cell) => cell.trim())) rows.push({ text: cells[textAt], label: cells[labelAt], line });
    return null;
  };
  try {
    const body = file.text
      .split(/\r\n?|\n/)
      .slice(at + 1)
      .join('\n');
    parse(body, { delimiter, ltrim: true, relax_quotes: true, relax_column_count: true, on_record: take });
  } catch (cause) {
    throw new Error(`${file.name}: ${(cause as Error).message}`, { cause });
  }
  return rows;
}

function plainSpelling(label: string): string {
  const plain = label.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').replace(/\.$/, '');
  return Number.isSafeInteger(Number(plain)) ? String(Number(plain)) : plain;
}

/** Two spellings of one label would silently become two classes. */
function checkSpellings(examples: LabelledText[], name: string): void {
  const firsts = new Map<string, LabelledText>();
  for (const example of examples) {
    const { label, line } = example;
    const key = plainSpelling(label);
    const first = firsts.get(key) ?? example;
    firsts.set(key, first);
    if (first.label !== label)
      throw new Error(
        `${name}: the label "${label}" on line ${line} is "${first.label}" on line ${first.line}. Spell them alike.`,
      );
  }
}

/** Reads JSON Lines, or a table with a header. */
export function readLabelledTexts(file: TextFile, columns: Columns): LabelledText[] {
  const isJson = /\.(jsonl?|ndjson)$/i.test(file.name) || /^\s*\{/.test(file.text);
  const examples = (isJson ? jsonRows : tableRows)(file, columns).map((row) => {
    const [text, label] = (['text', 'label'] as const).map((column) => {
      const value = row[column] ?? '';
      const place = `${file.name}, line ${row.line}: "${columns[column]}"`;
      if (typeof value === 'object') throw new Error(`${place} must be one text or number`);
      if (!String(value).trim()) throw new Error(`${place} is missing`);
      return String(value).trim();
    });
    return { text, label: label.normalize(), line: row.line };
  });
  if (!examples.length) throw new Error(`${file.name} has no examples`);
  checkSpellings(examples, file.name);
  return examples;
}
