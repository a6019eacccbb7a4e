import { type ProfileReport, profileWork } from '@deixis/bench';
import type { Host } from '../hosts/host.js';
import { type DeviceInput, measuredRuntime, type Work, withWork } from './measure.js';

export default async function profile(host: Host, input: DeviceInput & { work: Work }): Promise<ProfileReport> {
  const rt = await measuredRuntime(host, input);
  return withWork(host, input.work, (run, name) => profileWork(rt, name, run));
}
