import type { Host, Progress } from '../hosts/host.js';

export interface TextsInput {
  texts: string[];
  truncation?: boolean;
}

const rowsPerPart = 256;

export function loadOptions(host: Host): { onProgress(read: { file: string; loaded: number; total?: number }): void } {
  return {
    onProgress: ({ file, loaded, total }) => {
      if (file.endsWith('.safetensors'))
        host.progress({ label: `Loading ${file}`, done: loaded, total, unit: 'bytes' });
    },
  };
}

export function countTexts(host: Host): (counts: Pick<Progress, 'done' | 'total'>) => void {
  return (counts) => host.progress({ label: 'Texts', ...counts });
}

/** Emits a row for each text, a few at a time, because all of them may not fit in one string. */
export async function emitRows<Row>(
  host: Host,
  texts: string[],
  rowOf: (text: string, index: number) => Row,
): Promise<void> {
  for (let start = 0; start < texts.length; start += rowsPerPart) {
    await host.emit(texts.slice(start, start + rowsPerPart).map((text, offset) => rowOf(text, start + offset)));
  }
}
