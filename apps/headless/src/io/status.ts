import type { Progress } from '../hosts/host.js';
import { plain, plainLines } from './terminal.js';

/** Standard error: one line that is redrawn on a terminal, and an occasional new line in a log. */
export interface Status {
  show(progress: Progress): void;
  note(text: string): void;
  clear(): void;
}

const logIntervalMs = 10_000;
const barWidth = 20;

export async function createStatus(): Promise<Status> {
  const redraw = process.stderr.isTTY
    ? (await import('log-update')).createLogUpdate(process.stderr, { showCursor: true })
    : undefined;
  let loggedAt = performance.now();
  return {
    show: (progress) => {
      if (redraw) return redraw(describe(progress, true));
      if (performance.now() - loggedAt < logIntervalMs) return;
      loggedAt = performance.now();
      process.stderr.write(`${describe(progress, false)}\n`);
    },
    note: (text) => {
      redraw?.clear();
      process.stderr.write(`${plainLines(text)}\n`);
    },
    clear: () => redraw?.clear(),
  };
}

function describe({ label, done, total, unit, detail }: Progress, withBar: boolean): string {
  const parts = [label];
  if (done !== undefined) {
    const filled = total ? Math.round(barWidth * Math.min(done / total, 1)) : 0;
    if (withBar && total) parts.push('█'.repeat(filled) + '░'.repeat(barWidth - filled));
    const counts = total ? [done, total] : [done];
    parts.push(unit ? `${counts.map((bytes) => (bytes / 1e6).toFixed(1)).join('/')} MB` : counts.join('/'));
  }
  if (detail) parts.push(detail);
  return plain(parts.join('  '));
}
