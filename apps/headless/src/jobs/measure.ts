import { forceVariants, prepareModel, prepareWorkload } from '@deixis/bench';
import type { Runtime, WeightFormat } from '@deixis/runtime';
import type { Host } from '../hosts/host.js';
import { loadOptions } from './texts.js';

export interface DeviceInput {
  requireGpu?: boolean;
  /** As `forceVariants` takes them. */
  variant?: string[];
}

/** A built-in workload by name, or the granted model on `[batch, length]` tokens. */
export type Work = string | { tokens: number[]; weights?: WeightFormat };

export async function measuredRuntime(host: Host, { requireGpu, variant = [] }: DeviceInput): Promise<Runtime> {
  const rt = await host.runtime();
  if (requireGpu && rt.adapter.software)
    throw new Error(`The adapter, ${rt.adapter.name}, is a software one, and --require-gpu refuses it.`);
  // The table was measured for this adapter, and would undo the pretence.
  if (variant.includes('hardware')) rt.tune();
  forceVariants(rt, variant);
  return rt;
}

/** Prepares the work, hands `use` a function that runs it once, and frees it. */
export async function withWork<Result>(
  host: Host,
  work: Work,
  use: (run: () => Promise<unknown>, name: string) => Promise<Result>,
): Promise<Result> {
  const rt = await host.runtime();
  const name = typeof work === 'string' ? work : `${host.folder('model').name} ${work.tokens.join('x')}`;
  host.progress({ label: name });
  const { run, dispose } = await (typeof work === 'string'
    ? prepareWorkload(rt, work)
    : prepareModel(rt, host.folder('model'), work.tokens, { weights: work.weights, ...loadOptions(host) }));
  return use(run, name).finally(dispose);
}
