import { existsSync, readdirSync } from 'node:fs';

export interface Machine {
  platform: NodeJS.Platform;
  isRoot: boolean;
  /** Whether a GPU may be there. On Linux without one, the Vulkan flags can hang the request for an adapter. */
  mayHaveGpu: boolean;
}

const common = [
  // Offers WebGPU on Linux, and SwiftShader wherever there is no GPU.
  '--enable-unsafe-webgpu',
  // Exact timestamps, and the adapter's full name.
  '--enable-webgpu-developer-features',
  // A software adapter can spend minutes on honest work.
  '--disable-gpu-watchdog',
  // The page needs loopback and nothing else.
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

const hardware = ['--enable-gpu', '--ignore-gpu-blocklist'];

const hardwareByPlatform: Partial<Record<NodeJS.Platform, string[]>> = {
  linux: ['--use-angle=vulkan', '--enable-features=Vulkan', '--disable-vulkan-surface'],
  darwin: ['--use-angle=metal'],
  win32: ['--force_high_performance_gpu'],
};

export function thisMachine(): Machine {
  const { platform } = process;
  const hasRenderNode = existsSync('/dev/dri') && readdirSync('/dev/dri').some((name) => name.startsWith('renderD'));
  const mayHaveGpu = platform !== 'linux' || hasRenderNode || ['/dev/nvidiactl', '/dev/dxg'].some(existsSync);
  return { platform, isRoot: process.getuid?.() === 0, mayHaveGpu };
}

/** The sets of flags to try in turn: for a hardware GPU where there may be one, then for SwiftShader. */
export function flagSets({ platform, isRoot, mayHaveGpu }: Machine): string[][] {
  // Chromium refuses to start as root with its sandbox on.
  const base = isRoot ? [...common, '--no-sandbox'] : common;
  const software = [...base, '--use-webgpu-adapter=swiftshader'];
  return mayHaveGpu ? [[...base, ...hardware, ...(hardwareByPlatform[platform] ?? [])], software] : [software];
}
