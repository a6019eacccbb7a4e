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

export function select<Item extends { name: string }>(items: Item[], filter = ''): Item[] {
  const words = filter.toLowerCase().replaceAll('×', 'x').split(/\s+/);
  const matches = items.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  if (matches.length === 0) {
    const names = new Set(items.map(({ name }) => name.split(' ')[0]));
    const advice = /\dx\d/.test(words.join(' ')) ? ' For a shape of your own, use `deixis bench --shape`.' : '';
    throw new Error(`Nothing matches "${filter}". Names start with: ${[...names].join(', ')}.${advice}`);
  }
  return matches;
}

/** Runs, one after another, the jobs that pass the filter. */
export async function runJobs<Result>(jobs: Job<Result>[], options: RunOptions): Promise<Result[]> {
  const chosen = select(jobs, options.filter);
  const results: Result[] = [];
  for (const { name, run } of chosen) {
    options.onProgress?.({ done: results.length, total: chosen.length, label: name });
    results.push(await run());
  }
  return results;
}
