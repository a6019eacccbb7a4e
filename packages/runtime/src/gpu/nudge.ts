/** About the period at which Chromium's GPU process looks for finished work when nothing prompts it. */
const NUDGE_MS = 4;

/** Other browsers notice at once. On a software adapter, the nudges would take the CPU from the work itself. */
function needsNudging(device: GPUDevice): boolean {
  const agent = globalThis.navigator?.userAgent ?? '';
  return /Linux.*Chrom/.test(agent) && !agent.includes('Android') && !device.adapterInfo.isFallbackAdapter;
}

/**
 * On Linux, Chromium can leave a finished readback waiting for 2 ms, longer than a small model takes. Any round trip
 * to the GPU process makes it look, so this keeps making empty ones while a short wait lasts.
 */
export async function nudgeUntil(device: GPUDevice, waiting: Promise<unknown>): Promise<void> {
  if (!needsNudging(device)) return;
  let deadline = performance.now() + NUDGE_MS;
  const stop = (): void => {
    deadline = 0;
  };
  waiting.then(stop, stop);
  while (performance.now() < deadline) {
    device.pushErrorScope('validation');
    await device.popErrorScope().catch(stop);
  }
}
