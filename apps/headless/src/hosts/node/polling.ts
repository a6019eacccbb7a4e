/** Short waits keep their latency. */
const SPIN_MS = 5;

/**
 * While it waits for the GPU, Dawn polls through the global `setImmediate`, which takes a whole core from a software
 * adapter. This makes it sleep between polls once a wait has grown long. It is for a process of our own.
 */
export function relaxPolling(): void {
  const immediate = globalThis.setImmediate;
  let waitingSince: number | undefined;
  let scheduled = 0;

  function schedule(callback: (...args: unknown[]) => void, ...args: unknown[]): unknown {
    if (!String(callback).includes('[native code]')) return immediate(callback, ...args);
    const poll = (): void => {
      callback(...args);
      if (--scheduled === 0) waitingSince = undefined;
    };
    scheduled++;
    waitingSince ??= performance.now();
    return performance.now() - waitingSince > SPIN_MS ? setTimeout(poll, 1) : immediate(poll);
  }

  globalThis.setImmediate = Object.assign(schedule, immediate) as typeof setImmediate;
}
