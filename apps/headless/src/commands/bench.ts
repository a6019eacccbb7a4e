import {
  type BenchReport,
  type Comparison,
  compareReports,
  directiveOf,
  formatBenchmarks,
  formatComparison,
  parseBaseline,
  parseShape,
  reportPage,
  type TypedShape,
  type UserKernel,
} from '@deixis/bench';
import { runJob } from '../hosts/run.js';
import { checkOutputs, nameOf, readJson, readText, writeWhole } from '../io/files.js';
import { plainLines, printResult } from '../io/terminal.js';
import type { DeviceInput } from '../jobs/measure.js';
import type { CommonOptions } from './options.js';
import { providePeers } from './peers.js';

interface BenchOptions extends CommonOptions, DeviceInput {
  peers?: boolean;
  peer?: string[];
  full?: boolean;
  wgsl?: boolean;
  shape?: string[];
  kernel?: string;
  out?: string;
  html?: string;
  baseline?: string;
  tolerance?: number;
}

const limitMegabytes = { kernel: 1, baseline: 64 };

function shapesOf(typed: string[] | undefined, kernel: UserKernel | undefined): TypedShape[] | undefined {
  if (typed || !kernel) return typed?.map(parseShape);
  const own = directiveOf(kernel, 'shape');
  if (own === undefined)
    throw new Error(`Give --shape, or put a line such as "// shape: matmul 128x256x256" in ${kernel.name}.`);
  return [parseShape(own)];
}

function format({ comparison, ...report }: BenchReport & { comparison?: Comparison }): string {
  return plainLines([formatBenchmarks(report), ...(comparison ? [formatComparison(comparison)] : [])].join('\n\n'));
}

export async function bench(words: string[], options: BenchOptions): Promise<void> {
  const { host, out, html, full, wgsl, requireGpu, variant, tolerance } = options;
  if (tolerance !== undefined && options.baseline === undefined) throw new Error('--tolerance needs --baseline.');
  const kernel =
    options.kernel === undefined
      ? undefined
      : { name: nameOf(options.kernel), code: await readText(options.kernel, limitMegabytes.kernel) };
  const shapes = shapesOf(options.shape, kernel);
  const baseline =
    options.baseline === undefined
      ? undefined
      : parseBaseline(await readJson(options.baseline, limitMegabytes.baseline), nameOf(options.baseline));
  checkOutputs({ out, html }, { baseline: options.baseline, kernel: options.kernel });
  const peers = options.peers || options.peer ? await providePeers(host) : undefined;

  const input = { filter: words.join(' '), full, wgsl, shapes, kernel, requireGpu, variant, peers: peers?.input };
  const report = await runJob(
    'bench',
    { ...input, peerFilters: options.peer, baselineAdapter: baseline?.adapter.name },
    { host, ...peers?.options },
  );
  let comparison: Comparison | undefined;
  try {
    if (out !== undefined) writeWhole(out, `${JSON.stringify(report, null, 2)}\n`);
    if (html !== undefined) writeWhole(html, reportPage(report));
    comparison = baseline && compareReports(report, baseline, tolerance && tolerance / 100);
  } finally {
    // Minutes of figures are worth showing, whatever else fails.
    await printResult({ ...report, comparison }, options, format);
  }
  if (report.failed > 0) throw new Error(`${report.failed} of the kernels were wrong or did not run.`);
  if (comparison?.slower) throw new Error(`${comparison.slower} of the figures are slower than the baseline's.`);
}
