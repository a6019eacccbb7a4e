import type { Validation } from '@deixis/dialogue';

export function percent(fraction: number, digits = 0): string {
  return `${(fraction * 100).toFixed(digits)}%`;
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function formatValidation(scores: Validation): string {
  const [accuracy, coreference, candidates] = [scores.accuracy, scores.coreferenceF1, scores.candidatesF1].map(
    (score) => percent(score, 1),
  );
  return `validation accuracy ${accuracy}, coreference F1 ${coreference}, candidates F1 ${candidates}`;
}

/** Rows with their columns lined up. */
export function columns(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join('  ')
      .trimEnd(),
  );
}
