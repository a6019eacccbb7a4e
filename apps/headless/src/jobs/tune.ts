import { type Tuned, tune as tuneRuntime, workloadNames } from '@deixis/bench';
import type { AdapterDescription, TuningTable } from '@deixis/runtime';
import type { Host } from '../hosts/host.js';
import { type DeviceInput, measuredRuntime, type Work, withWork } from './measure.js';

export interface TuneResult {
  adapter: AdapterDescription;
  table: TuningTable;
  problems: Tuned[];
}

const OPERATIONS = /^(matmul|layerNorm|attention|conv2d|roiAlign|nms|deformableAttention) /;

/** Every model on hardware. On a software adapter, where that takes an hour, the smallest. */
function defaultWorks({ software }: AdapterDescription): Work[] {
  return workloadNames.filter((name) => (software ? name.startsWith('minilm 1x16 ') : !OPERATIONS.test(name)));
}

export default async function tune(host: Host, input: DeviceInput & { works?: Work[] }): Promise<TuneResult> {
  const rt = await measuredRuntime(host, input);
  const problems: Tuned[] = [];
  const runAll = async (): Promise<void> => {
    for (const work of input.works ?? defaultWorks(rt.adapter)) await withWork(host, work, (run) => run());
  };
  const table = await tuneRuntime(rt, runAll, { onProgress: host.progress, onTuned: (each) => problems.push(each) });
  return { adapter: rt.adapter, table, problems };
}
