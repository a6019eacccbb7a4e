/** Controls that a terminal would obey, and those that reorder a line. */
const controls = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escapeControl(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Somebody's text as one inert line. */
export function plain(text: string | number): string {
  return String(text)
    .replace(/[\t\r\n]+/g, ' ')
    .replace(controls, escapeControl);
}

/** The same, for a message that has lines of its own. */
export function plainLines(text: string): string {
  return text.split('\n').map(plain).join('\n');
}

/** JSON on one line, with the controls that `JSON.stringify` lets through escaped as well. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(controls, escapeControl);
}

/** Writes to standard output, and resolves once the reader has taken it. */
export function write(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}

export function warn(text: string): void {
  process.stderr.write(`deixis: ${plain(text)}\n`);
}

/** Prints a command's result: as JSON if that was asked for, or else for a person. */
export function printResult<T>(result: T, options: { json?: boolean }, format: (result: T) => string): Promise<void> {
  return write(`${options.json ? toJson(result) : format(result).trimEnd()}\n`);
}
