import { runJob } from '../hosts/run.js';
import { columns } from '../io/format.js';
import { plain, printResult } from '../io/terminal.js';
import { version } from '../package-files.js';
import type { CommonOptions } from './options.js';

export async function info(options: CommonOptions): Promise<void> {
  const result = { version, ...(await runJob('info', null, { host: options.host })) };
  await printResult(result, options, ({ host, adapter, features, limits }) => {
    const kind = adapter.software ? 'software: it runs on the CPU, far slower than a GPU' : 'hardware';
    const summary = [
      ['Deixis', version],
      ['Host', host],
      ['Adapter', `${plain(adapter.name)} (${kind})`],
      ['Features', features.join(', ') || 'none'],
    ];
    const limitRows = Object.entries(limits).map(([name, value]) => [name, value.toLocaleString('en')]);
    return [...columns(summary), '', ...columns(limitRows)].join('\n');
  });
}
