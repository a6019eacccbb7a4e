import { type CheckReport, runChecks } from '@deixis/bench';
import type { Host } from '../hosts/host.js';

export default async function check(host: Host, { filter }: { filter?: string }): Promise<CheckReport> {
  return runChecks(await host.runtime(), { filter, onProgress: host.progress });
}
