import { appendFileSync, existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { formatLabel, type Label, parseLabels, type Turn, turnKey } from '@deixis/dialogue';
import { readText } from '../io/files.js';

export const LIMIT_MEGABYTES = 256;
const LINE_START = '{"version":';

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Keeps two runs from paying for the same turns. Gives the function that unlocks. */
function lock(path: string): () => void {
  const file = `${path}.lock`;
  const owner = existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0;
  if (isRunning(owner)) throw new Error(`Process ${owner} is labelling ${path}. If it is not, delete ${file}.`);
  rmSync(file, { force: true });
  writeFileSync(file, String(process.pid), { flag: 'wx' });
  const unlock = (): void => {
    process.off('exit', unlock);
    rmSync(file, { force: true });
  };
  process.on('exit', unlock);
  return unlock;
}

/** A power cut or a full disk can leave the start of a line at the end. Any other fault is the user's to see. */
function dropHalfLine(path: string): void {
  const bytes = readFileSync(path);
  const end = bytes.lastIndexOf('\n') + 1;
  const last = bytes.subarray(end).toString();
  if (!last || !LINE_START.startsWith(last.slice(0, LINE_START.length)) || /\r|]\s*}\s*$/.test(last)) return;
  try {
    JSON.parse(last);
  } catch {
    truncateSync(path, end);
  }
}

/** A label file that grows a line at a time, so that a run that is killed keeps every reply it had. */
export class LabelFile {
  private constructor(
    readonly path: string,
    readonly labels: Map<string, Label>,
    readonly close: () => void,
  ) {}

  static async open(path: string): Promise<LabelFile> {
    const unlock = lock(path);
    try {
      if (!existsSync(path)) return new LabelFile(path, new Map(), unlock);
      dropHalfLine(path);
      const text = await readText(path, LIMIT_MEGABYTES);
      const labels = parseLabels(text, path);
      if (text && !text.endsWith('\n')) appendFileSync(path, '\n');
      return new LabelFile(path, labels, unlock);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** The turns that have no label yet. */
  lacking(turns: Turn[]): Turn[] {
    return turns.filter((turn) => {
      const label = this.labels.get(turnKey(turn));
      if (!label || JSON.stringify(label.messages) === JSON.stringify(turn.messages)) return !label;
      throw new Error(
        `${this.path} has other messages as turn ${turn.turn} of dialogue ${turn.dialogue}. Choose another --out.`,
      );
    });
  }

  add(label: Label): void {
    appendFileSync(this.path, formatLabel(label));
    this.labels.set(turnKey(label), label);
  }
}
