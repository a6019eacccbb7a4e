export interface Progress {
  done: number;
  total: number;
  label: string;
}

export interface RunOptions {
  /** Words that a row's name must all contain, in any case. */
  filter?: string;
  onProgress?(progress: Progress): void;
}

export interface Job<Result> {
  name: string;
  run(): Promise<Result>;
}

/** Runs, one after another, the jobs that pass the filter. */
export async function runJobs<Result>(jobs: Job<Result>[], { filter = '', onProgress }: RunOptions): Promise<Result[]> {
  const words = filter.toLowerCase().replaceAll('×', 'x').split(/\s+/);
  const chosen = jobs.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  if (chosen.length === 0) {
    const names = new Set(jobs.map(({ name }) => name.split(' ')[0]));
    throw new Error(`Nothing matches "${filter}". Names start with: ${[...names].join(', ')}.`);
  }
  const results: Result[] = [];
  for (const { name, run } of chosen) {
    onProgress?.({ done: results.length, total: chosen.length, label: name });
    results.push(await run());
  }
  return results;
}
