import type { Runtime } from '@deixis/runtime';
import type { Host, HostName } from '../hosts/host.js';

export interface DeviceInfo {
  host: HostName;
  adapter: Runtime['adapter'];
  features: string[];
  limits: Record<string, number>;
}

const limitNames = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupsPerDimension',
] as const;

export default async function info(host: Host, _input: null): Promise<DeviceInfo> {
  const { adapter, device } = await host.runtime();
  return {
    host: host.name,
    adapter,
    features: [...device.features].sort(),
    limits: Object.fromEntries(limitNames.map((name) => [name, device.limits[name]])),
  };
}
